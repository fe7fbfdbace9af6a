#include "user/model/shape.h"

const char *shape_kind_name(enum shape_kind kind)
{
    static const char *const NAMES[SHAPE_KINDS] = {"too-early", "flat", "steady",
                                                   "warm-up",   "step", "sawtooth"};

    return NAMES[kind];
}
