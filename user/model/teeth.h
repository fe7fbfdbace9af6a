/* Finds the teeth of a sawtooth: gradual rises that end in a sudden fall. */
#pragma once

#include "user/model/series.h"

struct teeth {
    unsigned count;
    unsigned points;    /* on all their ramps */
    unsigned irregular; /* falls that end no such rise */
    double first_fall;  /* these two are of any fall */
    double last_fall;
    double rise;         /* of all of them together */
    double rise_seconds; /* likewise */
    double peak;
};

struct teeth teeth_find(struct stretch stretch);
