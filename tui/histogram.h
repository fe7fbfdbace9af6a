/* Bytes by size or by age, as bars. */
#pragma once

#include "tui/canvas.h"
#include "user/base/pool_reading.h"

/*
 * A pool's idle buffers by both, side by side if there is room. Neighbouring classes are merged
 * where there are too few lines.
 */
void histograms_of_pool(struct area area, const struct pool_reading *pool);
