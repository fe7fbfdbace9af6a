#include "user/model/growth.h"

#include <string.h>

static const double MARK_SPACING = GROWTH_WINDOW_SECONDS / (GROWTH_MARKS - 2);

int64_t growth_add(struct growth *growth, double now, int64_t bytes)
{
    while (growth->count > 1 && now - growth->marks[0].time > GROWTH_WINDOW_SECONDS)
        memmove(growth->marks, growth->marks + 1, --growth->count * sizeof(growth->marks[0]));

    if (growth->count == 0 || now - growth->marks[growth->count - 1].time >= MARK_SPACING) {
        growth->marks[growth->count].time = now;
        growth->marks[growth->count++].bytes = bytes;
    }
    return bytes - growth->marks[0].bytes;
}
