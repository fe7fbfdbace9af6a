#include "user/model/diagnose.h"

#include "user/model/headline.h"
#include "user/model/inquiry.h"

#include <math.h>

/* A smaller remainder is the error of the causes that have been found. */
static const double REMAINDER_SHARE = 0.3;

/* Growth is explained if one line's sampled pages have this share of it, or all have twice that. */
static const double PAGES_SHARE = 0.25;

/* A JVM touches its heap a region at a time, for minutes, whatever is live in it. */
static const double JVM_WARM_UP_SECONDS = 300;

/* The frame that called mmap is this near the top. */
enum { MAPPING_CALLER_FRAMES = 3 };

static void rule_sharing(struct inquiry *inquiry)
{
    const struct track *copied = inquiry_track(inquiry, MEASURE_COPIED);
    const struct track *segments = inquiry_track(inquiry, MEASURE_SEGMENTS);
    double seconds = copied->shape.seconds;

    /* A child's pages also become its own when its parent writes; then that is the one to name. */
    if (inquiry_is_substantial(inquiry, track_rate(copied), seconds) &&
        series_gain(&inquiry_track(inquiry, MEASURE_COPIED_PAGES)->series, seconds) >=
            track_rate(copied) * seconds * REMAINDER_SHARE)
        inquiry_suspect(inquiry, FINDING_COPY_ON_WRITE, copied,
                        inquiry_top_group(inquiry, DOMAIN_PAGES_COPIED, NULL, seconds))
            ->basis = BASIS_PAGES;
    if (track_rate(segments) > 0)
        inquiry_suspect(
            inquiry, FINDING_SHARED_MEMORY, segments,
            inquiry_top_group(inquiry, DOMAIN_MMAP_SHARED, NULL, segments->shape.seconds))
            ->basis = BASIS_KERNEL;
}

/* After the ledgers, since a leak that fills a fork's inherited free room shows as copying. */
static void rule_copied_room(struct inquiry *inquiry)
{
    const struct track *copied = inquiry_track(inquiry, MEASURE_COPIED);
    double seconds = inquiry_track(inquiry, MEASURE_PRIVATE)->shape.seconds;

    /* Its figure comes in slow steps, and so can be later than the total to look steady. */
    if (inquiry->host.rate > 0)
        room_claim(&inquiry->host,
                   fmax(track_rate(copied), series_gain(&copied->series, seconds) / seconds));
}

/* An interpreter's arena is mapped by whichever line happens to fill the one before. */
static bool is_runtimes_own(const struct stack *stack)
{
    for (size_t i = 0; i < stack->depth && i < MAPPING_CALLER_FRAMES; i++) {
        if (frame_is_of_runtime(stack->frames[i]))
            return true;
    }
    return false;
}

static void rule_mappings(struct inquiry *inquiry)
{
    const struct track *mapped = inquiry_track(inquiry, MEASURE_MAPPED);
    group_list groups = inquiry_groups(inquiry, DOMAIN_MMAP, SHAPE_STEADY);

    inquiry->unnamed_mappings = track_rate(mapped);
    vec_for_each (group, &groups) {
        double rate = (*group)->track->shape.rate;

        if (is_runtimes_own((*group)->stack))
            continue;
        inquiry->unnamed_mappings = fmax(inquiry->unnamed_mappings - rate, 0);
        if (!room_fits(&inquiry->host, rate, false) || inquiry_backs_pool(inquiry, *group))
            continue;
        room_claim(&inquiry->host, rate);
        if (!inquiry_was_freed(inquiry, *group))
            inquiry_suspect(inquiry, FINDING_LEAK, (*group)->track, *group);
    }
    vec_free(&groups);
}

static double gain_of(const struct site_group *group, double seconds)
{
    return group && group->track ? series_gain(&group->track->series, seconds) : 0;
}

static bool is_jvm_warming_up(const struct inquiry *inquiry, const struct site_group *group,
                              double seconds)
{
    return inquiry->picture->facts.jvm.known && seconds < JVM_WARM_UP_SECONDS &&
           (!group || group->id.place.domain != DOMAIN_PAGES_HEAP || inquiry->result->knows_heap);
}

/* The heap's pages are the ones to ask only if they are not those of a leak that has been found. */
static const struct site_group *top_toucher(const struct inquiry *inquiry, double seconds)
{
    const struct site_group *heap = inquiry_top_group(inquiry, DOMAIN_PAGES_HEAP, NULL, seconds);
    const struct site_group *other = inquiry_top_group(inquiry, DOMAIN_PAGES, NULL, seconds);
    double claimed = (inquiry->host.rate - inquiry->host.left) * seconds;

    return gain_of(heap, seconds) - claimed > gain_of(other, seconds) ? heap : other;
}

static double unclaimed_pages(const struct inquiry *inquiry, double seconds)
{
    return series_gain(&inquiry_track(inquiry, MEASURE_HEAP_PAGES)->series, seconds) +
           series_gain(&inquiry_track(inquiry, MEASURE_OTHER_PAGES)->series, seconds) -
           (inquiry->host.rate - inquiry->host.left) * seconds;
}

static void rule_remainder(struct inquiry *inquiry)
{
    const struct track *memory = inquiry_track(inquiry, MEASURE_PRIVATE);
    double seconds = memory->shape.seconds;
    double rate = inquiry->host.left;
    if (rate == 0 || rate < inquiry->host.rate * REMAINDER_SHARE)
        return;

    const struct site_group *toucher = top_toucher(inquiry, seconds);
    double share = gain_of(toucher, seconds) / (rate * seconds);

    if (share <= 0 || (share < PAGES_SHARE &&
                       unclaimed_pages(inquiry, seconds) < 2 * PAGES_SHARE * rate * seconds))
        toucher = NULL;
    bool is_telling = inquiry_is_substantial(inquiry, rate, seconds) ||
                      (toucher && track_rate(toucher->track) > 0 && !inquiry->is_of_life);
    if (!is_telling || is_jvm_warming_up(inquiry, toucher, seconds) ||
        (toucher && inquiry_was_freed(inquiry, toucher)))
        return;
    struct suspicion *suspicion =
        inquiry_suspect(inquiry, toucher ? FINDING_LEAK : FINDING_UNEXPLAINED, memory, toucher);

    suspicion->basis = toucher ? BASIS_PAGES : BASIS_KERNEL;
    suspicion->estimated = true;
    suspicion->share = fmin(share, 1);
    suspicion->rate = rate;
    suspicion->bytes = toucher ? toucher->bytes : llround(rate * seconds);
}

static bool has_sawtooth_at(const struct inquiry *inquiry, const struct site_group *group)
{
    vec_for_each (suspicion, &inquiry->result->suspicions) {
        if (suspicion->kind == FINDING_DELAYED_FREE && suspicion->line == group->id.line)
            return true;
    }
    return inquiry_backs_pool(inquiry, group);
}

/* From the view that says most. Pages stand in only for a heap that is not traced. */
static void rule_sawtooth(struct inquiry *inquiry)
{
    static const enum domain VIEWS[] = {DOMAIN_POOL,         DOMAIN_HEAP,        DOMAIN_CUDA_DEVICE,
                                        DOMAIN_CUDA_MANAGED, DOMAIN_CUDA_PINNED, DOMAIN_MMAP,
                                        DOMAIN_PAGES_HEAP};

    for (size_t view = 0; view < ARRAY_SIZE(VIEWS); view++) {
        if (VIEWS[view] == DOMAIN_PAGES_HEAP &&
            tracing_is_continuous(&inquiry->picture->facts.tracing))
            continue;
        group_list groups = inquiry_groups(inquiry, VIEWS[view], SHAPE_SAWTOOTH);

        vec_for_each (group, &groups) {
            if (!has_sawtooth_at(inquiry, *group) &&
                !(VIEWS[view] == DOMAIN_MMAP && is_runtimes_own((*group)->stack)))
                inquiry_suspect(inquiry, FINDING_DELAYED_FREE, (*group)->track, *group);
        }
        vec_free(&groups);
    }
}

/* A growing list's array and its items are one leak, though they lie in two domains. */
static void merge_same_lines(suspicion_list *suspicions)
{
    suspicion_list merged = {0};
    suspicion_list spare = {0};

    vec_for_each (suspicion, suspicions) {
        struct suspicion *same = NULL;

        vec_for_each (earlier, &merged)
            same = suspicions_match(earlier, suspicion) ? earlier : same;
        if (!same) {
            vec_push(&merged, *suspicion);
            continue;
        }
        struct suspicion larger = same->rate >= suspicion->rate ? *same : *suspicion;
        vec_push(&spare, same->rate >= suspicion->rate ? *suspicion : *same);
        larger.rate += vec_last(&spare)->rate;
        larger.bytes += vec_last(&spare)->bytes;
        *same = larger;
    }
    suspicions_free(&spare);
    vec_free(suspicions);
    *suspicions = merged;
}

static struct room room_of(const struct history *history, enum measure measure)
{
    double rate = track_rate(&history->tracks[measure]);

    return (struct room){rate, rate};
}

/* In this order, each claims its part of the growth. */
static void (*const RULES[])(struct inquiry *) = {
    rule_sharing,     rule_pools,          rule_cuda,      rule_mappings, rule_heap,
    rule_copied_room, rule_heap_remainder, rule_remainder, rule_sawtooth,
};

struct diagnosis diagnose(const struct history *history, const struct worker_picture *picture,
                          bool is_of_life)
{
    struct diagnosis result = {0};
    struct inquiry inquiry = {
        .history = history,
        .picture = picture,
        .is_of_life = is_of_life,
        .host = room_of(history, MEASURE_PRIVATE),
        .address_space = room_of(history, MEASURE_WRITABLE),
        .device = room_of(history, MEASURE_CUDA),
        .result = &result,
    };

    for (size_t rule = 0; rule < ARRAY_SIZE(RULES); rule++)
        RULES[rule](&inquiry);
    merge_same_lines(&result.suspicions);
    return result;
}
