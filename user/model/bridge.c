#include "user/model/bridge.h"

#include <math.h>

int64_t bridge_gain(struct bridge *bridge, struct bridge_look look)
{
    const struct bridge_look *last = &bridge->reading;
    double seconds = look.time - last->time;

    if (look.is_stale)
        return llround(fmax(fmin(bridge->rate * seconds, (double)(look.ledger - last->ledger)), 0));
    if (bridge->has_reading && seconds > 0)
        bridge->rate = (double)(look.figure - last->figure) / seconds;
    bridge->reading = look;
    bridge->has_reading = true;
    return 0;
}
