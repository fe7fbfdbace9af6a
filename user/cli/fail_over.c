#include "user/cli/fail_over.h"

#include "user/cli/say.h"

#include <math.h>

/* What goes on at the end adds up. What has ended may have done so at different times. */
static double steady_growth(const finding_list *findings)
{
    double ongoing = 0;
    double past = 0;

    vec_for_each (finding, findings) {
        double rate = finding->kind == FINDING_DELAYED_FREE ? 0 : (double)finding->bytes_per_second;

        ongoing += finding->is_over ? 0 : rate;
        past = fmax(past, rate);
    }
    return fmax(ongoing, past);
}

bool fail_over_trips(const struct snapshot *final, double limit)
{
    double growth = steady_growth(&final->findings);

    if (isinf(limit))
        return false;
    /* The growth is certain while its cause is still being sought. */
    if (final->is_looking)
        growth = fmax(growth, (double) final->memory_bytes_per_second);
    if (growth > limit)
        say("steady growth of %s/min exceeds --fail-over %s/min", format_bytes(growth * 60).text,
            format_bytes(limit * 60).text);
    else if (final->verdict == VERDICT_TOO_EARLY)
        say("warning: it is too early for --fail-over to tell; watch for 15 s or more");
    return growth > limit;
}
