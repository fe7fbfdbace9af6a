/* Finds a C++ class's virtual functions from its RTTI name, which survives stripping. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#define MAX_VTABLE_SLOTS 32

struct vtable {
    unsigned slot_count;
    uint32_t pure_slots;                  /* bit N is set if slot N is pure virtual */
    uint64_t functions[MAX_VTABLE_SLOTS]; /* 0 where it is not in this file */
};

/* False unless the file has exactly one vtable for the class. It must be position-independent. */
bool vtable_find(Elf *elf, const char *rtti_name, struct vtable *vtable);
