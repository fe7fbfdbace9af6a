/* Works out from a running JVM's tables how its structures are laid out. */
#pragma once

#include "user/base/error.h"
#include "user/runtime/runtime_symbols.h"

#include <sys/types.h>

/*
 * For a libjvm that is loaded `bias` bytes from its ELF addresses, and has begun to run. False,
 * with what kind of build it is, unless that is known for certain.
 */
bool hotspot_build_read(pid_t thread, const struct runtime_symbols *symbols, uint64_t bias,
                        struct hotspot_layout *layout, struct error *error);
