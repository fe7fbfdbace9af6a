#include "user/model/curve.h"

curve curve_copy(const curve *original)
{
    curve copy = {0};

    vec_for_each (point, original)
        vec_push(&copy, *point);
    return copy;
}
