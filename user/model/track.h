/* A series, and its shape when it was last judged. */
#pragma once

#include "user/model/shape.h"

struct track {
    struct series series;
    struct shape shape;
};

/* 0 unless it is steady. */
static inline double track_rate(const struct track *track)
{
    return track->shape.kind == SHAPE_STEADY ? track->shape.rate : 0;
}
