/* The rules for the heap: leaks by its ledger, leaks by a window, and fragmentation. */
#include "user/model/inquiry.h"

#include <math.h>

/* An allocator's header and rounding, which the kernel counts and the ledger does not. */
static const double BLOCK_OVERHEAD = 24;

/* A smaller remainder is the error of the causes that have been found. */
static const double REMAINDER_SHARE = 0.3;

/* Of a window's survivors, a line needs this share; and they all this share of its growth. */
static const double SURVIVOR_SHARE = 0.2;

/* Survivors far beyond the window's growth belong to a cache that turns over. */
static const double MOST_SURVIVORS = 3;
static const double WINDOW_ERROR_BYTES = 256e3;
static const int64_t TELLING_WINDOW_GROWTH = 64000;

/* A fragmenting heap takes ever more address space. Filling one large block does not. */
static const double FRAGMENTING_SHARE = 0.5;

/* Of the kernel's growth, a line's samples must make up this share. */
static const double SAMPLED_SHARE = 0.3;

/* Growth that should have left this many samples, and has not, is not of live blocks. */
static const double TELLING_SAMPLES = 16;

/* One from an earlier spell of growth says nothing of this one. */
static bool has_window(const struct inquiry *inquiry)
{
    return inquiry->picture->facts.tracing.window_time > inquiry->history->last_at_rest;
}

static bool is_traced(const struct inquiry *inquiry)
{
    return heap_can_be_traced(&inquiry->picture->facts) &&
           tracing_is_continuous(&inquiry->picture->facts.tracing) &&
           inquiry_track(inquiry, MEASURE_HEAP)->shape.kind != SHAPE_TOO_EARLY;
}

static bool has_unknown_frees(const struct inquiry *inquiry, double seconds)
{
    double last = inquiry->history->last_unknown_free;

    return last > 0 && last > inquiry->picture->time - seconds;
}

static bool is_biased(const struct inquiry *inquiry, double seconds)
{
    return has_unknown_frees(inquiry, seconds) || !worker_sees_every_free(&inquiry->picture->facts);
}

static bool is_sampled(const struct inquiry *inquiry)
{
    return inquiry->picture->facts.tracing.state == TRACING_SAMPLED;
}

static bool has_too_few_samples(const struct inquiry *inquiry, double growth)
{
    return growth < inquiry->history->recent_sample_bytes * TELLING_SAMPLES;
}

/* Noise can hide a leak in the kernel's figure. An unbiased ledger needs only not to be belied. */
static struct room room_for(const struct inquiry *inquiry, double seconds)
{
    if (inquiry->host.rate > 0 || is_biased(inquiry, seconds))
        return inquiry->host;
    double rate =
        fmax(series_gain(&inquiry_track(inquiry, MEASURE_PRIVATE)->series, seconds) / seconds, 0);

    return (struct room){rate, rate};
}

static void examine_group(struct inquiry *inquiry, const struct site_group *group)
{
    const struct shape *shape = &group->track->shape;
    struct room room = room_for(inquiry, shape->seconds);
    bool biased = is_biased(inquiry, shape->seconds);
    bool is_resident = room_fits(&room, shape->rate, biased);
    double blocks_per_byte = group->bytes > 0 ? (double)group->count / (double)group->bytes : 0;

    if ((!is_resident && !room_fits(&inquiry->address_space, shape->rate, biased)) ||
        inquiry_backs_pool(inquiry, group))
        return;
    room_claim(&inquiry->host, shape->rate * (1 + BLOCK_OVERHEAD * blocks_per_byte));
    room_claim(&inquiry->address_space, shape->rate);
    inquiry->result->wants_heap = true;
    if (inquiry_was_freed(inquiry, group))
        return;
    struct suspicion *suspicion = inquiry_suspect(inquiry, FINDING_LEAK, group->track, group);
    suspicion->kernel_rate = room.rate;
    suspicion->is_untouched = !is_resident;
    suspicion->has_unknown_frees = has_unknown_frees(inquiry, shape->seconds);
}

void rule_heap(struct inquiry *inquiry)
{
    group_list groups = inquiry_groups(inquiry, DOMAIN_HEAP, SHAPE_STEADY);

    inquiry->result->knows_heap = is_traced(inquiry) || has_window(inquiry);
    if (tracing_is_continuous(&inquiry->picture->facts.tracing)) {
        vec_for_each (group, &groups)
            examine_group(inquiry, *group);
    }
    vec_free(&groups);
}

static bool is_plausible_survivor(const struct inquiry *inquiry, const struct site_group *group)
{
    double growth = fmax((double)inquiry->picture->facts.tracing.window_growth, 0);

    return group->id.place.domain == DOMAIN_HEAP && !inquiry_backs_pool(inquiry, group) &&
           (double)group->bytes <= growth * MOST_SURVIVORS + WINDOW_ERROR_BYTES;
}

static double survivors_of_at_least(const struct inquiry *inquiry, double least)
{
    double bytes = 0;

    hash_for_each (group, inquiry->history->groups.groups) {
        if ((double)group->bytes >= least && is_plausible_survivor(inquiry, group))
            bytes += (double)group->bytes;
    }
    return bytes;
}

/* A window slows the worker by an unknown factor, so it gives shares and the kernel the rate. */
static bool suspect_survivors(struct inquiry *inquiry, double rate)
{
    double all = survivors_of_at_least(inquiry, 0);
    double named = survivors_of_at_least(inquiry, all * SURVIVOR_SHARE);

    if (named == 0 || all < (double)inquiry->picture->facts.tracing.window_growth * SURVIVOR_SHARE)
        return false;
    hash_for_each (group, inquiry->history->groups.groups) {
        if ((double)group->bytes < all * SURVIVOR_SHARE || !is_plausible_survivor(inquiry, group))
            continue;
        struct suspicion *suspicion =
            inquiry_suspect(inquiry, FINDING_LEAK, inquiry_track(inquiry, MEASURE_PRIVATE), group);

        suspicion->basis = BASIS_WINDOW;
        suspicion->estimated = true;
        suspicion->rate = rate * (double)group->bytes / named;
        suspicion->bytes = llround(suspicion->rate * suspicion->seconds);
    }
    return true;
}

/* A window that saw no growth, as between two jobs, proves nothing. */
static bool grew_without_survivors(const struct inquiry *inquiry)
{
    int64_t growth = inquiry->picture->facts.tracing.window_growth;

    return has_window(inquiry) && growth >= TELLING_WINDOW_GROWTH &&
           (double)inquiry->picture->heap_bytes < (double)growth * SURVIVOR_SHARE;
}

static double recent_rate(const struct inquiry *inquiry, enum measure measure, double seconds)
{
    return fmax(series_gain(&inquiry_track(inquiry, measure)->series, seconds) / seconds, 0);
}

/* Mending a leak also frees the holes between its blocks, so those are no finding of their own. */
static bool add_to_leak(struct inquiry *inquiry, uint64_t line, double rate)
{
    vec_for_each (leak, &inquiry->result->suspicions) {
        if (leak->kind == FINDING_LEAK && leak->line == line &&
            leak->rate >= rate * REMAINDER_SHARE) {
            leak->rate += rate;
            leak->pinned_rate = rate;
            return true;
        }
    }
    return false;
}

static bool suspect_fragmentation(struct inquiry *inquiry, double rate, double seconds)
{
    double live = is_traced(inquiry) ? recent_rate(inquiry, MEASURE_HEAP, seconds) : 0;
    double claimed = inquiry->host.rate - inquiry->host.left;
    bool is_counted = is_traced(inquiry) && !is_sampled(inquiry);

    if (!inquiry_is_substantial(inquiry, rate, seconds) ||
        has_too_few_samples(inquiry, rate * seconds) || live - claimed > rate * REMAINDER_SHARE ||
        recent_rate(inquiry, MEASURE_HEAP_PAGES, seconds) - claimed < rate * FRAGMENTING_SHARE ||
        recent_rate(inquiry, MEASURE_WRITABLE, seconds) - claimed < rate * FRAGMENTING_SHARE)
        return false;
    const struct site_group *pins = inquiry_top_group(inquiry, DOMAIN_HEAP, NULL, seconds);
    if (pins && add_to_leak(inquiry, pins->id.line, rate))
        return true;
    struct suspicion *suspicion = inquiry_suspect(inquiry, FINDING_FRAGMENTATION,
                                                  inquiry_track(inquiry, MEASURE_PRIVATE), pins);

    suspicion->has_place = true;
    suspicion->basis = is_traced(inquiry) ? BASIS_LEDGER : BASIS_WINDOW;
    suspicion->estimated = !is_counted;
    suspicion->rate = rate;
    suspicion->bytes =
        is_counted ? inquiry->picture->split.parts[PART_FREED_HEAP] : llround(rate * seconds);
    return true;
}

static bool has_named_a_leak(const struct inquiry *inquiry)
{
    vec_for_each (suspicion, &inquiry->result->suspicions) {
        if (suspicion->kind == FINDING_LEAK && suspicion->place.domain == DOMAIN_HEAP)
            return true;
    }
    return false;
}

/* Of the lines that hold more than chance would give them, the one that has gained most. */
static const struct site_group *top_sampled(const struct inquiry *inquiry, double growth,
                                            double seconds)
{
    const struct site_group *top = NULL;
    double most = growth * SAMPLED_SHARE;

    hash_for_each (group, inquiry->history->groups.groups) {
        if (group->id.place.domain != DOMAIN_HEAP || !group->track ||
            group->bytes <= group->error_bytes)
            continue;
        double gain = series_gain(&group->track->series, seconds);

        if (gain > most && gain < growth * MOST_SURVIVORS) {
            top = group;
            most = gain;
        }
    }
    return top;
}

/* Few samples make a staircase, so they give the line and the kernel the rate. */
static bool suspect_samples(struct inquiry *inquiry, double rate, double seconds)
{
    const struct site_group *group = top_sampled(inquiry, rate * seconds, seconds);
    if (!group || has_named_a_leak(inquiry) || inquiry_backs_pool(inquiry, group) ||
        inquiry_was_freed(inquiry, group))
        return false;
    struct suspicion *suspicion =
        inquiry_suspect(inquiry, FINDING_LEAK, inquiry_track(inquiry, MEASURE_PRIVATE), group);

    suspicion->estimated = true;
    suspicion->kernel_rate = inquiry->host.rate;
    suspicion->rate = rate;
    return true;
}

/* What no single line of the ledger has claimed. */
void rule_heap_remainder(struct inquiry *inquiry)
{
    double seconds = inquiry_track(inquiry, MEASURE_PRIVATE)->shape.seconds;
    if (inquiry->host.left == 0)
        return;
    double rate = inquiry->host.left - inquiry->unnamed_mappings;
    if (rate < inquiry->host.rate * REMAINDER_SHARE)
        return;

    inquiry->result->wants_heap = heap_can_be_traced(&inquiry->picture->facts);
    if ((has_window(inquiry) && suspect_survivors(inquiry, rate)) ||
        (is_sampled(inquiry) && suspect_samples(inquiry, rate, seconds)) ||
        ((is_traced(inquiry) || grew_without_survivors(inquiry)) &&
         suspect_fragmentation(inquiry, rate, seconds)))
        room_claim(&inquiry->host, rate);
    else if (has_too_few_samples(inquiry, rate * seconds) && !has_named_a_leak(inquiry))
        inquiry->result->knows_heap = false;
}
