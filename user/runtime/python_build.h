/* Tells from an interpreter's file how its structures are laid out. */
#pragma once

#include "user/base/error.h"
#include "user/runtime/runtime_symbols.h"

bool python_build_is_interpreter(const struct runtime_symbols *symbols);

/* Gives ELF addresses. False, with what kind of build it is, unless that is known for certain. */
bool python_build_read(Elf *elf, const struct runtime_symbols *symbols,
                       struct python_layout *layout, struct error *error);

/* For a file that is loaded `bias` bytes from its ELF addresses. */
struct python_layout python_layout_moved(struct python_layout layout, uint64_t bias);
