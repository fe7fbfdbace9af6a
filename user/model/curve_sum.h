/* Adds up curves whose points lie at different times. */
#pragma once

#include "user/model/curve.h"

/* Each part counts only from its first point to its last. */
curve curve_sum(const curve *parts, size_t count);
