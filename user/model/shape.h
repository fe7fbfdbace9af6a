/* What kind of course a size has taken lately. */
#pragma once

enum shape_kind {
    SHAPE_TOO_EARLY,
    SHAPE_FLAT,
    SHAPE_STEADY,
    SHAPE_WARM_UP, /* it grew, and has levelled off or is doing so */
    SHAPE_STEP,
    SHAPE_SAWTOOTH,
    SHAPE_KINDS,
};

const char *shape_kind_name(enum shape_kind kind);
