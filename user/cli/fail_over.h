/* --fail-over */
#pragma once

#include "user/model/snapshot.h"

/* Whether the findings' steady growth exceeds `limit`. Says so, or that it is too early to tell. */
bool fail_over_trips(const struct snapshot *final, double limit);
