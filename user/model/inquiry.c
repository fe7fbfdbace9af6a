#include "user/model/inquiry.h"

#include <math.h>
#include <string.h>

/* A ledger counts bytes that are never touched, so it may run this far ahead of the kernel. */
static const double MOST_AHEAD = 2;
static const double MOST_AHEAD_IF_BIASED = 1.3;

/* What is left beside a large cause is lost in its error, so this much is always allowed. */
static const double ROOM_ERROR = 0.15;

/* Any program's resident size creeps by a few megabytes, and a large one's by more. */
static const double SUBSTANTIAL_BYTES = 3e6;
static const double SUBSTANTIAL_BYTES_IN_LIFE = 1e6;
static const double SUBSTANTIAL_SHARE = 0.01;

/* A pool's request and the allocation beneath it differ in at most so many of its frames. */
enum { POOL_FRAMES = 3, DEEP_STACK = 12 };

bool room_fits(const struct room *room, double rate, bool is_biased)
{
    return rate <=
           room->left * (is_biased ? MOST_AHEAD_IF_BIASED : MOST_AHEAD) + room->rate * ROOM_ERROR;
}

void room_claim(struct room *room, double rate)
{
    room->left = fmax(room->left - rate, 0);
}

bool inquiry_is_substantial(const struct inquiry *inquiry, double rate, double seconds)
{
    double least = inquiry->is_of_life ? SUBSTANTIAL_BYTES_IN_LIFE : SUBSTANTIAL_BYTES;

    return rate * seconds >=
           fmax(least, (double)inquiry->picture->memory_bytes * SUBSTANTIAL_SHARE);
}

static int compare_by_rate(const void *left, const void *right)
{
    const struct site_group *a = *(const struct site_group *const *)left;
    const struct site_group *b = *(const struct site_group *const *)right;

    return COMPARE(b->track->shape.rate, a->track->shape.rate);
}

group_list inquiry_groups(const struct inquiry *inquiry, enum domain domain, enum shape_kind kind)
{
    group_list found = {0};

    vec_for_each (group, &inquiry->history->groups.tracked) {
        if ((*group)->id.place.domain == domain && (*group)->track->shape.kind == kind)
            vec_push(&found, *group);
    }
    vec_sort(&found, compare_by_rate);
    return found;
}

const struct site_group *inquiry_top_group(const struct inquiry *inquiry, enum domain domain,
                                           const struct pool_reading *pool, double seconds)
{
    const struct site_group *top = NULL;
    double most = 0;

    hash_for_each (group, inquiry->history->groups.groups) {
        struct site_place place = group->id.place;
        if (place.domain != domain ||
            (pool && (place.pool != pool->name || place.device != pool->device)))
            continue;
        /* One that is too small to be tracked has gained at most what it holds. */
        double gain = group->track ? series_gain(&group->track->series, seconds)
                                   : (double)group->bytes / MOST_TRACKED_GROUPS;

        /* A warm-up that reaches into the span is not what grows now. */
        if (group->track && domain_is_pages(domain))
            gain = fmin(gain, 4 * series_gain(&group->track->series, seconds / 2));
        if (gain > most)
            top = group;
        most = fmax(most, gain);
    }
    return top;
}

struct suspicion *inquiry_suspect(struct inquiry *inquiry, enum finding_kind kind,
                                  const struct track *track, const struct site_group *group)
{
    const struct shape *shape = &track->shape;
    const struct series *java_heap = &inquiry_track(inquiry, MEASURE_JAVA_HEAP)->series;
    struct suspicion suspicion = {
        .kind = kind,
        .place = HEAP_PLACE,
        .rate = shape->rate,
        .seconds = shape->seconds,
        .period = shape->period,
        .bytes = llround(shape->kind == SHAPE_SAWTOOTH ? shape->peak : track->series.value),
        .history = series_curve(&track->series),
        .kernel_rate = inquiry->host.rate,
        .java_heap_is_flat =
            inquiry->picture->facts.jvm.known &&
            series_gain(java_heap, shape->seconds) < shape->rate * shape->seconds * ROOM_ERROR,
    };

    if (group) {
        suspicion.has_place = true;
        suspicion.place = group->id.place;
        suspicion.line = group->id.line;
        suspicion.stack = stack_retain(group->stack);
        suspicion.estimated = group->estimated;
        suspicion.count = group->count;
    }
    vec_push(&inquiry->result->suspicions, suspicion);
    return vec_last(&inquiry->result->suspicions);
}

bool inquiry_was_freed(const struct inquiry *inquiry, const struct site_group *group)
{
    return inquiry->is_of_life && 2 * group->bytes < group->peak;
}

static bool is_same_frame(const struct frame *a, const struct frame *b)
{
    return a == b || (a->address == b->address && a->line == b->line &&
                      strcmp(a->module ? a->module : "", b->module ? b->module : "") == 0);
}

static bool is_beneath(const struct stack *inner, const struct stack *request)
{
    size_t shared = 0;

    while (shared < inner->depth && shared < request->depth &&
           is_same_frame(inner->frames[inner->depth - 1 - shared],
                         request->frames[request->depth - 1 - shared]))
        shared++;
    return shared > 0 && shared + (request->depth > DEEP_STACK ? POOL_FRAMES : 0) >= request->depth;
}

bool inquiry_backs_pool(const struct inquiry *inquiry, const struct site_group *group)
{
    vec_for_each (suspicion, &inquiry->result->suspicions) {
        if (suspicion->place.pool && suspicion->stack && !group->id.place.pool &&
            is_beneath(group->stack, suspicion->stack))
            return true;
    }
    return false;
}
