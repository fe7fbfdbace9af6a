#include "user/trace/governor.h"

#include <math.h>

/* Enough for an interpreter's start-up, and little enough to be spent in half a second. */
static const double BURST_SECONDS = 0.25;
static const double START_UP_SECONDS = 2;
static const double LONGEST_TIME_OVER = 0.35;

/* `light` promises 2%, of which pages and mappings may need some. */
static const double LIGHT_BUDGET = 0.015;

/* Of a minute's budget, this is kept back for a tick's delay and for detaching, of two families. */
static const double RESERVE_SECONDS = 0.35;

/* Shares of a minute's budget. */
static const double BURST_SHARE = 1.0 / 3;
static const double RECORDING_SHARE = 0.12;
static const double DRAINING_SHARE = 0.28;
static const double SPENT_BEFORE_WINDOW_SHARE = 0.4;
static const double LARGEST_RESERVE_SHARE = 0.5;

/* A block that outlives this is not short-lived, and a window that does has proved cheap. */
static const double LONGEST_WINDOW_PHASE = 2.5;
static const double LONGEST_RECORDING = 1.5;
static const double SHORTEST_DRAIN = 0.3;
static const double WISH_SECONDS = 3;

/* A trial costs a busy worker a tick or two, so these keep its first minute under 2%. */
static const double TRIAL_ALLOWANCE = 0.03;
static const double FIRST_TRIAL_PAUSE = 15;
static const double FIRST_WINDOW_PAUSE = 45;
static const double PAUSE_GROWTH = 4;
static const double LONGEST_PAUSE = 960;

/* A family with less than this share of the cost is not to blame. */
static const double BLAME_SHARE = 0.25;
static const double BLAME_MEMORY_SECONDS = 0.2;
static const double OVERHEAD_MEMORY_SECONDS = 3;

/* The kernel books a wait when it ends, so one tick can seem to have been all waiting. */
static const double LEAST_OWN_SHARE = 0.2;

static const double MOST_NEWCOMER_DEBT = 0.6;
static const double DEBT_REPAID_PER_SECOND = 0.005;

static double minute_budget(const struct governor *governor)
{
    return governor->policy.budget * 60;
}

static double burst(const struct governor *governor)
{
    return fmin(BURST_SECONDS, minute_budget(governor) * BURST_SHARE);
}

static double spent_in_minute(const struct governor *governor)
{
    double sum = 0;

    for (int second = 0; second < GOVERNOR_MEMORY_SECONDS; second++)
        sum += governor->spent[second];
    return sum;
}

static double left_in_minute(const struct governor *governor)
{
    double budget = minute_budget(governor);

    return budget - fmin(RESERVE_SECONDS, budget * LARGEST_RESERVE_SHARE) -
           spent_in_minute(governor);
}

static bool is_wanted(const struct governor *governor)
{
    return governor->now < governor->wanted_until;
}

static bool is_starting_up(const struct governor *governor)
{
    return governor->born != 0 && governor->now - governor->born < START_UP_SECONDS;
}

/* On a busy machine, a burst can begin in the start-up and be spent only after it. */
static bool overspends_on_start_up(const struct governor *governor)
{
    return is_starting_up(governor) || (governor->born != 0 && governor->over_since != 0 &&
                                        governor->over_since - governor->born < START_UP_SECONDS);
}

static void postpone(struct retrial *retrial, double now, double first_pause)
{
    retrial->pause = fmin(fmax(retrial->pause * PAUSE_GROWTH, first_pause), LONGEST_PAUSE);
    retrial->due = now + retrial->pause;
}

double newcomers_owe(struct newcomers *newcomers, double now, double more)
{
    double repaid = (now - newcomers->updated) * DEBT_REPAID_PER_SECOND;

    *newcomers = (struct newcomers){fmax(fmax(newcomers->debt - repaid, 0) + more, 0), now};
    newcomers->debt = fmin(newcomers->debt, 2 * MOST_NEWCOMER_DEBT);
    return newcomers->debt;
}

static void enter_phase(struct governor *governor, enum heap_phase phase)
{
    governor->heap = phase;
    governor->window_time = 0;
    governor->phase_start = governor->now;
    governor->phase_cost = 0;
    governor->over_since = 0;
}

static void start_recording(struct governor *governor, double allowance, bool is_window)
{
    enter_phase(governor, HEAP_RECORDING);
    governor->allowance = allowance;
    governor->is_window = is_window;
}

static void pause_heap(struct governor *governor)
{
    enter_phase(governor, HEAP_IGNORED);
    governor->is_window = false;
    postpone(&governor->heap_trial, governor->now, FIRST_TRIAL_PAUSE);
}

/* Too short a drain would leave blocks that were only a moment from their free. */
static void end_window(struct governor *governor)
{
    bool has_drained = governor->now - governor->phase_start >= SHORTEST_DRAIN ||
                       governor->phase_cost >= minute_budget(governor) * DRAINING_SHARE;

    pause_heap(governor);
    postpone(&governor->next_window, governor->now, FIRST_WINDOW_PAUSE);
    governor->window_time = has_drained ? governor->now : 0;
    governor->allowance = burst(governor);
}

void governor_init(struct governor *governor, struct tracing_policy policy,
                   struct newcomers *newcomers, double now)
{
    if (policy.mode == MODE_LIGHT)
        policy.budget = fmin(policy.budget, LIGHT_BUDGET);
    *governor = (struct governor){.policy = policy, .born = newcomers ? now : 0, .now = now};
    start_recording(governor, burst(governor), false);
    if (policy.mode == MODE_LIGHT || (policy.mode == MODE_AUTO && newcomers &&
                                      newcomers_owe(newcomers, now, 0) > MOST_NEWCOMER_DEBT))
        pause_heap(governor);
}

static void book_spending(struct governor *governor, double now, double cost)
{
    int64_t second = (int64_t)now;
    int64_t seconds_passed = second - (int64_t)governor->now;

    for (int64_t back = 0; back < seconds_passed && back < GOVERNOR_MEMORY_SECONDS; back++)
        governor->spent[(second - back) % GOVERNOR_MEMORY_SECONDS] = 0;
    governor->spent[second % GOVERNOR_MEMORY_SECONDS] += cost;
}

static double take_costs(struct governor *governor, double elapsed, const struct spending *spending)
{
    double cost = 0;

    for (int family = 0; family < COST_FAMILIES; family++) {
        double more = fmax(spending->costs[family] - governor->spending.costs[family], 0);

        governor->spending.costs[family] += more;
        governor->recent_costs[family] =
            governor->recent_costs[family] * exp(-elapsed / BLAME_MEMORY_SECONDS) + more;
        cost += more;
    }
    return cost;
}

static void account(struct governor *governor, double now, const struct spending *spending)
{
    double elapsed = fmax(now - governor->now, 1e-6);
    double paced = fmax(spending->costs[COST_SAMPLES] - governor->spending.costs[COST_SAMPLES], 0);
    double cost = take_costs(governor, elapsed, spending);
    double waited =
        governor->spending.waited > 0 ? fmax(spending->waited - governor->spending.waited, 0) : 0;
    double own_time = fmax(elapsed - waited, elapsed * LEAST_OWN_SHARE);
    double earned = own_time * governor->policy.budget;
    double share = fmin(cost / own_time, 1);

    book_spending(governor, now, cost);
    /* The gate's bursts end by themselves, so they count only towards the minute. */
    cost -= paced;
    governor->spending.waited = spending->waited;
    governor->allowance = fmin(fmax(governor->allowance, 0) + earned - cost,
                               fmax(governor->allowance, burst(governor)));
    if (cost <= earned)
        governor->over_since = 0;
    else if (governor->over_since == 0)
        governor->over_since = governor->now;
    governor->overhead +=
        (share - governor->overhead) * (1 - exp(-elapsed / OVERHEAD_MEMORY_SECONDS));
    governor->phase_cost += cost;
    governor->now = now;
    if (governor->heap == HEAP_RECORDING)
        governor->exact_overhead = governor->over_since != 0 ? share : governor->overhead;
}

static bool is_over_budget(const struct governor *governor)
{
    double patience = governor->is_window ? LONGEST_RECORDING : LONGEST_TIME_OVER;
    bool stays_over = governor->over_since != 0 && !is_starting_up(governor) &&
                      governor->now - governor->over_since >= patience;

    return stays_over || governor->allowance < 0 || left_in_minute(governor) < 0;
}

static bool is_to_blame(const struct governor *governor, enum cost_family family)
{
    double all = 0;

    for (int each = 0; each < COST_FAMILIES; each++)
        all += each == COST_SAMPLES ? 0 : governor->recent_costs[each];
    return governor->recent_costs[family] > all * BLAME_SHARE;
}

static bool can_afford_drain(const struct governor *governor)
{
    return left_in_minute(governor) > minute_budget(governor) * DRAINING_SHARE;
}

static bool can_afford_window(const struct governor *governor)
{
    return left_in_minute(governor) >
           minute_budget(governor) * (RECORDING_SHARE + DRAINING_SHARE) + GOVERNOR_TICK_SECONDS;
}

/* The heap goes first: a window can stand in for it, and nothing can for a pool. */
static void cut_back(struct governor *governor, struct newcomers *newcomers)
{
    /* Only when another memwatch has changed the gate's pace. */
    bool samples_too_much = left_in_minute(governor) < 0 && is_to_blame(governor, COST_SAMPLES);

    if (governor->heap == HEAP_RECORDING &&
        (is_to_blame(governor, COST_HEAP) || samples_too_much)) {
        /* Any other ledger reaches back before the growth, so what survives in it says little. */
        if (governor->is_window && can_afford_drain(governor)) {
            enter_phase(governor, HEAP_FREES_ONLY);
            return;
        }
        if (overspends_on_start_up(governor))
            newcomers_owe(newcomers, governor->now, governor->phase_cost);
        pause_heap(governor);
        /* The probes take a moment to go, and the pools are not to blame for that. */
        governor->allowance = burst(governor) / 2;
    } else if (!governor->pools_are_paused && is_to_blame(governor, COST_CALLS)) {
        governor->pools_are_paused = true;
        governor->over_since = 0;
        postpone(&governor->pools_trial, governor->now, FIRST_TRIAL_PAUSE);
    }
}

static void try_again(struct governor *governor)
{
    double now = governor->now;
    bool can_trace_heap = governor->policy.mode == MODE_AUTO && governor->heap == HEAP_IGNORED;

    if (spent_in_minute(governor) > minute_budget(governor) * SPENT_BEFORE_WINDOW_SHARE)
        return;
    if (can_trace_heap && is_wanted(governor) && now >= governor->next_window.due &&
        can_afford_window(governor)) {
        start_recording(governor, minute_budget(governor) * RECORDING_SHARE, true);
    } else if (can_trace_heap && !is_wanted(governor) && now >= governor->heap_trial.due) {
        start_recording(governor, fmin(TRIAL_ALLOWANCE, burst(governor)), false);
    } else if (governor->pools_are_paused && !governor->is_window &&
               now >= governor->pools_trial.due) {
        governor->pools_are_paused = false;
        governor->allowance = fmin(TRIAL_ALLOWANCE, burst(governor));
    }
}

static bool is_drained(const struct governor *governor)
{
    return governor->now - governor->phase_start >= LONGEST_WINDOW_PHASE ||
           left_in_minute(governor) < 0 ||
           governor->phase_cost >= minute_budget(governor) * DRAINING_SHARE;
}

void governor_tick(struct governor *governor, struct newcomers *newcomers, double now,
                   const struct spending *spending)
{
    account(governor, now, spending);
    if (governor->policy.mode == MODE_EXACT || governor->is_pinned)
        return;

    if (governor->heap == HEAP_FREES_ONLY) {
        if (is_drained(governor))
            end_window(governor);
    } else if (is_over_budget(governor)) {
        cut_back(governor, newcomers);
    } else {
        if (now - governor->phase_start >= LONGEST_WINDOW_PHASE && governor->over_since == 0)
            governor->is_window = false;
        try_again(governor);
    }
}

void governor_retire(struct governor *governor, struct newcomers *newcomers, double now,
                     const struct spending *spending)
{
    account(governor, now, spending);
    if (governor->heap == HEAP_RECORDING && is_starting_up(governor))
        newcomers_owe(newcomers, now,
                      spending->costs[COST_HEAP] -
                          (now - governor->born) * governor->policy.budget);
    if (governor->heap == HEAP_FREES_ONLY)
        end_window(governor);
    governor->is_window = false;
}

void governor_wish(struct governor *governor, enum tracing_wish wish)
{
    if (wish == WISH_WINDOW) {
        /* Growth that starts anew may have a new cause. */
        if (governor->now - governor->wanted_until > FIRST_WINDOW_PAUSE)
            governor->next_window = (struct retrial){0};
        governor->wanted_until = governor->now + WISH_SECONDS;
        return;
    }
    if (wish == WISH_GATE) {
        if (governor->policy.mode == MODE_AUTO && !governor->is_pinned &&
            (governor->heap != HEAP_RECORDING || governor->is_window))
            start_recording(governor, burst(governor), false);
        return;
    }
    governor->is_pinned = wish == WISH_PIN;
    if (governor->is_pinned) {
        if (governor->heap != HEAP_RECORDING)
            start_recording(governor, 0, false);
        governor->is_window = false;
        governor->pools_are_paused = false;
    } else if (governor->policy.mode == MODE_LIGHT) {
        pause_heap(governor);
    }
}

void governor_describe(const struct governor *governor, struct tracing *tracing)
{
    if (governor->heap == HEAP_IGNORED)
        tracing->state = governor->policy.mode == MODE_LIGHT ? TRACING_LIGHT : TRACING_PAUSED;
    else if (governor->heap == HEAP_FREES_ONLY || governor->is_window)
        tracing->state = TRACING_WINDOW;
    else
        tracing->state = TRACING_EXACT;
    tracing->is_pinned = governor->is_pinned;
    tracing->pools_are_paused = governor->pools_are_paused;
    tracing->overhead = governor->overhead;
    tracing->exact_overhead = governor->exact_overhead;
    tracing->window_time = governor->window_time;
}
