/* The extent of each function that .eh_frame describes. It is there even in stripped files. */
#pragma once

#include "user/base/error.h"
#include "user/base/vec.h"

#include <gelf.h>
#include <stdint.h>

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VEC(struct address_range) address_range_list;

/*
 * Sorted by start. No .eh_frame gives no ranges; a damaged one gives
 * false, and those before the damage.
 */
bool eh_frame_functions(Elf *elf, address_range_list *functions, struct error *error);

/* The range that holds `address`, or NULL. */
const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address);
