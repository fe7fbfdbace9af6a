/* Bytes by size or by age, as bars. */
#pragma once

#include "tui/canvas.h"
#include "user/base/pool_reading.h"

/* The classes are those of pool_reading.h. Neighbours are merged where there are too few lines. */
void histogram_by_size(struct area area, const char *title, const struct amount *classes);
void histogram_by_age(struct area area, const char *title, const struct amount *classes);

/* A pool's idle buffers by both, side by side if there is room. */
void histograms_of_pool(struct area area, const struct pool_reading *pool);
