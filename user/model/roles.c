#include "user/model/roles.h"

#include "user/model/fit.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

static const double LONGEST_WAIT_IN_LIVES = 3;
static const double CONCURRENCY_MEMORY_SECONDS = 10;

/* Among at least three siblings, one that grows this many times faster than all others is odd. */
enum { FEWEST_SIBLINGS = 3, ODD_FACTOR = 4 };

/* Workers of one pool differ in their numbers: an index, a descriptor, a port. */
static char *pattern_of(const char *command)
{
    char *pattern = must_strdup(command);
    char *out = pattern;

    for (const char *in = command; *in; in++) {
        if (!isdigit((unsigned char)*in))
            *out++ = *in;
        else if (!isdigit((unsigned char)in[1]))
            *out++ = '#';
    }
    *out = '\0';
    return pattern;
}

struct role_history *roles_join(struct roles *roles, uint32_t parent, const char *command)
{
    AUTO_FREE char *pattern = pattern_of(command);
    struct role_history *role = NULL;

    vec_for_each (known, &roles->all) {
        if ((*known)->parent == parent && strcmp((*known)->pattern, pattern) == 0)
            role = *known;
    }
    if (!role) {
        role = must_calloc(1, sizeof(*role));
        *role = (struct role_history){++roles->last_id, parent, must_strdup(pattern),
                                      .name = must_strdup(command)};
        vec_push(&roles->all, role);
    }
    role->is_recycled |= role->exited > 0;
    role->running++;
    return role;
}

void role_leave(struct role_history *role)
{
    role->running--;
}

/* What was found in a worker that was then killed may be the whole story. */
static bool is_worth_keeping(const struct suspect *suspect)
{
    struct worker_exit exit = suspect->picture->facts.exit;

    return suspect->suspicions.count > 0 && suspect->is_proven && exit.reason != EXITED;
}

static void forget_a_generation(struct role_history *role)
{
    struct suspect *items = role->generations.items;
    size_t doomed = 0;

    while (doomed < MOST_GENERATIONS / 2 && is_worth_keeping(&items[doomed]))
        doomed++;
    doomed %= MOST_GENERATIONS / 2;
    suspect_clear(&items[doomed]);
    memmove(items + doomed, items + doomed + 1,
            (--role->generations.count - doomed) * sizeof(*items));
}

/* Whether its generations grow in a way that only tracing a heap can name, and none has been. */
static bool role_wants_heap(const struct role_history *role)
{
    size_t wanting = 0;

    vec_for_each (generation, &role->generations) {
        if (generation->knows_heap && generation->wants_heap)
            return false;
        wanting += generation->wants_heap;
    }
    return wanting >= 2 && 2 * wanting > role->generations.count;
}

void role_bury(struct role_history *role, struct suspect *suspect, bool is_judged)
{
    role->running--;
    role->exited++;
    if (!is_judged) {
        suspect_clear(suspect);
        return;
    }
    role->typical_life = suspect->picture->time - suspect->picture->facts.since;
    vec_push(&role->generations, *suspect);
    *suspect = (struct suspect){0};
    if (role->generations.count > MOST_GENERATIONS)
        forget_a_generation(role);
    if (!role_wants_heap(role))
        role->wanting_since = 0;
    else if (role->wanting_since == 0)
        role->wanting_since = vec_last(&role->generations)->picture->time;
}

static void role_destroy(struct role_history *role)
{
    vec_for_each (generation, &role->generations)
        suspect_clear(generation);
    vec_free(&role->generations);
    vec_free(&role->members);
    series_clear(&role->memory);
    free(role->pattern);
    free(role->name);
    free(role);
}

static bool has_suspicions(const struct role_history *role)
{
    vec_for_each (generation, &role->generations) {
        if (generation->suspicions.count > 0)
            return true;
    }
    return false;
}

static int compare_by_interest(const void *left, const void *right)
{
    const struct role_history *a = *(struct role_history *const *)left;
    const struct role_history *b = *(struct role_history *const *)right;

    if ((a->running > 0) != (b->running > 0))
        return a->running > 0 ? -1 : 1;
    if (has_suspicions(a) != has_suspicions(b))
        return has_suspicions(a) ? -1 : 1;
    return COMPARE(b->last_running, a->last_running);
}

static void finish_look(struct role_history *role, double now)
{
    double elapsed = now - role->memory.now;
    double memory = fmin(now - role->memory.start, CONCURRENCY_MEMORY_SECONDS);

    if (role->running == 0 && role->memory_bytes == 0)
        return;
    role->memory_bytes = 0;
    vec_for_each (member, &role->members)
        role->memory_bytes += (*member)->picture->memory_bytes;
    if (role->running > 0) {
        role->concurrency += ((double)role->running - role->concurrency) *
                             (role->memory.has_begun && memory > 0 ? fmin(elapsed / memory, 1) : 1);
        role->last_running = now;
    }
    series_add(&role->memory, now, (double)role->memory_bytes);
    trend_clock_tick(&role->clock, now);
    trend_add(&role->trend, &role->clock, (double)role->memory_bytes);
}

void roles_finish_look(struct roles *roles, double now)
{
    vec_for_each (role, &roles->all)
        finish_look(*role, now);
    if (roles->all.count > MOST_ROLES)
        vec_sort(&roles->all, compare_by_interest);
    while (roles->all.count > MOST_ROLES && (*vec_last(&roles->all))->running == 0)
        role_destroy(roles->all.items[--roles->all.count]);
}

bool role_awaits_window(const struct role_history *role, double now)
{
    return role->wanting_since != 0 && role->running > 0 &&
           now - role->wanting_since < LONGEST_WAIT_IN_LIVES * role->typical_life;
}

pid_t role_odd_one_out(const struct role_history *role)
{
    const struct suspect *fastest = NULL;
    int64_t second = 0;

    vec_for_each (member, &role->members) {
        int64_t rate = (*member)->picture->memory_bytes_per_second;
        int64_t most = fastest ? fastest->picture->memory_bytes_per_second : 0;

        second = MAX(second, MIN(rate, most));
        fastest = rate > most ? *member : fastest;
    }
    if (role->members.count < FEWEST_SIBLINGS || !fastest ||
        fastest->picture->shape != SHAPE_STEADY ||
        fastest->picture->memory_bytes_per_second < ODD_FACTOR * second)
        return 0;
    return fastest->picture->facts.pid;
}

struct role role_describe(const struct role_history *role)
{
    double growths[MOST_GENERATIONS];
    size_t count = 0;

    vec_for_each (generation, &role->generations)
        growths[count++] = (double)generation->growth;
    return (struct role){
        .id = role->id,
        .name = must_strdup(role->name),
        .running = role->running,
        .exited = role->exited,
        .memory_bytes = role->memory_bytes,
        .memory_bytes_per_second =
            role->running ? llround(trend_rate(&role->trend, &role->clock)) : 0,
        .growth_per_generation = count > 0 ? llround(quantile_of(growths, count, 0.5)) : 0,
        .odd_one_out = role_odd_one_out(role),
        .history = series_curve(&role->memory),
    };
}

void roles_free(struct roles *roles)
{
    vec_for_each (role, &roles->all)
        role_destroy(*role);
    vec_free(&roles->all);
}
