/*
 * Tells which address spaces are gone. It goes by exclusion, so that it also
 * covers those that memwatch never heard of because their events were lost.
 */
#pragma once

#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct live_spaces {
    VEC(uint32_t) spaces; /* sorted */
    uint32_t horizon;     /* later spaces may be missing from the list only because they are new */
};

void live_spaces_sort(struct live_spaces *live);
bool space_is_gone(const struct live_spaces *live, uint32_t space);
