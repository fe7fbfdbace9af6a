/* What a machine must offer before memwatch can trace. Start-up and `doctor` share the table. */
#pragma once

#include "user/base/error.h"

struct prerequisite {
    const char *subject;
    bool (*check)(struct error *error);
    const char *when_met;
};

/* Ends with a row without a subject. */
extern const struct prerequisite PREREQUISITES[];

/* Stops at the first that is not met. */
bool prerequisites_check(struct error *error);
