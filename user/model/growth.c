#include "user/model/growth.h"

#include <stdbool.h>
#include <string.h>

static bool is_too_old(const struct growth *growth, double now, double window)
{
    return growth->count == GROWTH_MARKS ||
           (growth->count > 1 && now - growth->marks[0].time > window);
}

int64_t growth_add(struct growth *growth, double now, double window, int64_t bytes)
{
    while (is_too_old(growth, now, window))
        memmove(growth->marks, growth->marks + 1, --growth->count * sizeof(growth->marks[0]));

    if (growth->count == 0 ||
        now - growth->marks[growth->count - 1].time >= window / (GROWTH_MARKS - 2)) {
        growth->marks[growth->count].time = now;
        growth->marks[growth->count++].bytes = bytes;
    }
    return bytes - growth->marks[0].bytes;
}
