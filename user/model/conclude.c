#include "user/model/conclude.h"

#include "user/model/fit.h"

#include <math.h>

/* Of the generations that were judged, this share must agree. */
static const double AGREEING_SHARE = 0.6;

/* A pool that has had no worker for this long is not between two of them. */
static const double ROLE_GAP_SECONDS = 5;

/* Most warm-ups are over by the first, and hardly any lasts for the second. */
static const double MEDIUM_CONFIDENCE_SECONDS = 20;
static const double HIGH_CONFIDENCE_SECONDS = 60;

/* Findings rank by what they will cost over this time; one that does not grow, by its size. */
static const double COST_SECONDS = 3600;

enum { MOST_FINDINGS = 50 };

typedef VEC(struct case_file) case_list;
typedef VEC(double) rate_list;

static bool has_seen_heap_grow(const struct role_history *role)
{
    vec_for_each (generation, &role->generations) {
        if (generation->knows_heap && generation->wants_heap && generation->suspicions.count > 0)
            return true;
    }
    return false;
}

static const struct suspicion *stopgap_of(const struct suspect *suspect)
{
    vec_for_each (suspicion, &suspect->suspicions) {
        if (suspicion_is_stopgap(suspect, suspicion))
            return suspicion;
    }
    return NULL;
}

/* A generation whose heap was not traced, but grew, backs up one that was traced. */
static void count_exited(struct case_file *file, const struct suspect *generation, rate_list *rates)
{
    const struct suspicion *same = suspect_find(generation, file->suspicion);

    if (!same && file->lead->knows_heap && file->lead->wants_heap)
        same = stopgap_of(generation);
    file->judged++;
    if (!same)
        return;
    file->exited++;
    vec_push(rates, same->rate);
    vec_push(&file->finding.pids, generation->picture->facts.pid);
}

static void count_running(struct case_file *file, rate_list *rates)
{
    vec_for_each (member, &file->role->members) {
        const struct suspicion *same = suspect_find(*member, file->suspicion);
        if (!same)
            continue;
        file->running++;
        vec_push(rates, same->rate);
        file->finding.bytes += same->bytes;
        if (*member != file->lead)
            vec_push(&file->finding.pids, (*member)->picture->facts.pid);
    }
}

static void add_young_members(struct case_file *file)
{
    __typeof__(file->finding.pids) young = {0};

    vec_for_each (member, &file->role->members) {
        if (!suspect_find(*member, file->suspicion))
            vec_push(&young, (*member)->picture->facts.pid);
    }
    vec_for_each (pid, &file->finding.pids)
        vec_push(&young, *pid);
    vec_free(&file->finding.pids);
    file->finding.pids = young;
}

static double sum_of(const double *rates, size_t count)
{
    double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += rates[i];
    return sum;
}

/* False if there is too little to it. */
static bool weigh(struct case_file *file, double now)
{
    const struct role_history *role = file->role;
    struct finding *finding = &file->finding;
    rate_list rates = {0};

    if (suspect_is_running(file->lead))
        vec_push(&finding->pids, file->lead->picture->facts.pid);
    count_running(file, &rates);
    double running_rates = sum_of(rates.items, rates.count);

    for (size_t i = role->generations.count; i-- > 0;)
        count_exited(file, &role->generations.items[i], &rates);
    bool is_habit = file->exited >= (file->lead->is_proven ? 1 : FEWEST_SHORT_LIVES) &&
                    (double)file->exited >= (double)file->judged * AGREEING_SHARE;

    finding->is_hidden_by_restarts =
        is_habit && role->is_recycled && file->running + file->exited > 1;
    /* A short life gives a poor rate if it was held up, as by a window. */
    file->rate_each = finding->is_hidden_by_restarts
                          ? quantile_of(rates.items, rates.count, 0.5)
                          : sum_of(rates.items, rates.count) / (double)rates.count;
    vec_free(&rates);
    if (finding->is_hidden_by_restarts) {
        finding->bytes_per_second = llround(file->rate_each * role->concurrency);
        finding->is_over = role->running == 0 && now - role->last_running >= ROLE_GAP_SECONDS;
        if (file->running == 0)
            add_young_members(file);
    } else {
        finding->bytes_per_second =
            llround(file->running > 0
                        ? running_rates
                        : file->rate_each * fmin((double)file->exited, fmax(role->concurrency, 1)));
        finding->is_over = file->running == 0;
    }
    if (file->running == 0)
        finding->bytes = file->suspicion->bytes;
    return file->lead->is_proven || finding->is_hidden_by_restarts;
}

static enum confidence confidence_of(const struct case_file *file)
{
    const struct suspicion *suspicion = file->suspicion;
    double seconds =
        suspicion->seconds * (double)(file->finding.is_hidden_by_restarts ? file->exited : 1);
    bool is_firm = suspicion->basis == BASIS_LEDGER ? !suspicion->has_unknown_frees
                                                    : suspicion->kind == FINDING_COPY_ON_WRITE ||
                                                          suspicion->kind == FINDING_SHARED_MEMORY;

    if (seconds >= HIGH_CONFIDENCE_SECONDS && is_firm)
        return CONFIDENCE_HIGH;
    return seconds >= MEDIUM_CONFIDENCE_SECONDS || is_firm ? CONFIDENCE_MEDIUM : CONFIDENCE_LOW;
}

static bool is_on_device(struct site_place place)
{
    return place.domain == DOMAIN_CUDA_DEVICE || (place.pool && place.device != DEVICE_HOST);
}

static struct memory_limit limit_over(const struct suspect *suspect,
                                      const struct suspicion *suspicion)
{
    const struct worker_facts *facts = &suspect->picture->facts;

    return is_on_device(suspicion->place) ? facts->device_limit : facts->limit;
}

static void fill_in(struct case_file *file)
{
    const struct suspicion *suspicion = file->suspicion;
    const struct worker_facts *facts = &file->lead->picture->facts;
    struct finding *finding = &file->finding;

    finding->kind = suspicion->kind;
    finding->role = file->role->id;
    finding->has_place = suspicion->has_place;
    finding->place = suspicion->place;
    finding->stack = suspicion->stack ? stack_retain(suspicion->stack) : NULL;
    finding->estimated = suspicion->estimated;
    finding->period = suspicion->period;
    finding->limit = limit_over(file->lead, suspicion);
    finding->confidence = confidence_of(file);
    finding->history = curve_copy(&suspicion->history);
    file->is_odd_one_out = file->running == 1 && role_odd_one_out(file->role) == facts->pid;
}

static bool is_filed(const case_list *cases, const struct role_history *role,
                     const struct suspicion *suspicion)
{
    vec_for_each (file, cases) {
        if (file->role == role && suspicions_match(file->suspicion, suspicion))
            return true;
    }
    return false;
}

static void open_cases(case_list *cases, const struct role_history *role,
                       const struct suspect *lead, struct snapshot *snapshot)
{
    vec_for_each (suspicion, &lead->suspicions) {
        struct case_file file = {.role = role, .lead = lead, .suspicion = suspicion};
        bool awaits_window =
            snapshot->policy.mode == MODE_AUTO && role_awaits_window(role, snapshot->duration);

        if (is_filed(cases, role, suspicion) ||
            (!lead->is_proven && suspicion_is_stopgap(lead, suspicion) &&
             (has_seen_heap_grow(role) || awaits_window)))
            continue;
        if (weigh(&file, snapshot->duration)) {
            fill_in(&file);
            vec_push(cases, file);
        } else {
            vec_free(&file.finding.pids);
        }
    }
}

static int compare_by_rate(const void *left, const void *right)
{
    const struct suspect *a = *(const struct suspect *const *)left;
    const struct suspect *b = *(const struct suspect *const *)right;

    return COMPARE(b->picture->memory_bytes_per_second, a->picture->memory_bytes_per_second);
}

static void open_role_cases(case_list *cases, const struct role_history *role,
                            struct snapshot *snapshot)
{
    suspect_list leads = {0};

    vec_for_each (member, &role->members) {
        if ((*member)->suspicions.count > 0)
            vec_push(&leads, *member);
    }
    vec_sort(&leads, compare_by_rate);
    for (size_t i = role->generations.count; i-- > 0;)
        vec_push(&leads, &role->generations.items[i]);
    vec_for_each (lead, &leads)
        open_cases(cases, role, *lead, snapshot);
    vec_free(&leads);
}

static bool nears_limit(const struct case_file *file)
{
    const struct finding *finding = &file->finding;

    return finding->limit.kind != LIMIT_UNKNOWN && finding->bytes_per_second > 0 &&
           !finding->is_over && !finding->is_hidden_by_restarts && !file->suspicion->is_untouched &&
           finding->kind != FINDING_DELAYED_FREE;
}

static double rate_under(const struct case_file *file, struct memory_limit limit)
{
    double rate = 0;

    vec_for_each (member, &file->role->members) {
        const struct suspicion *same = suspect_find(*member, file->suspicion);

        if (same && limit_over(*member, same).kind == limit.kind &&
            limit_over(*member, same).id == limit.id)
            rate += same->rate;
    }
    return rate;
}

/* All that grows under one limit eats into the same room. */
static double seconds_to_limit(const case_list *cases, const struct case_file *file)
{
    struct memory_limit limit = file->finding.limit;
    double rate = 0;

    if (!nears_limit(file))
        return INFINITY;
    vec_for_each (other, cases)
        rate += nears_limit(other) ? rate_under(other, limit) : 0;
    return rate > 0 ? fmax((double)(limit.bytes - limit.used_bytes), 0) / rate : INFINITY;
}

static double cost_of(const struct finding *finding)
{
    return (double)finding->bytes + (finding->kind == FINDING_DELAYED_FREE
                                         ? 0
                                         : (double)finding->bytes_per_second * COST_SECONDS);
}

/* What has ended quietly comes last; what ended in a kill does not. */
static bool is_past(const struct case_file *file)
{
    return file->finding.is_over && file->lead->picture->facts.exit.reason == EXITED;
}

static int compare_by_cost(const void *left, const void *right)
{
    const struct case_file *a = left;
    const struct case_file *b = right;

    if (is_past(a) != is_past(b))
        return is_past(a) - is_past(b);
    return COMPARE(cost_of(&b->finding), cost_of(&a->finding));
}

void conclude(const struct roles *roles, struct snapshot *snapshot)
{
    case_list cases = {0};
    finding_list spare = {0};

    vec_for_each (role, &roles->all)
        open_role_cases(&cases, *role, snapshot);
    vec_sort(&cases, compare_by_cost);
    snapshot->seconds_to_limit = INFINITY;
    vec_for_each (file, &cases) {
        file->finding.seconds_to_limit = seconds_to_limit(&cases, file);
        snapshot->seconds_to_limit =
            fmin(snapshot->seconds_to_limit, file->finding.seconds_to_limit);
    }
    vec_for_each (file, &cases) {
        finding_list *list =
            snapshot->findings.count < MOST_FINDINGS ? &snapshot->findings : &spare;

        case_put_in_words(file, snapshot->policy.mode);
        vec_push(list, file->finding);
    }
    findings_free(&spare);
    vec_free(&cases);
}
