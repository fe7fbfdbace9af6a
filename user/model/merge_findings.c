#include "user/model/merge_findings.h"

#include "user/model/stack_identity.h"

#include <string.h>

struct entry {
    struct finding finding;
    uint64_t where; /* its stack's names, or else its role */
    size_t order;
    bool is_repeat;
    int64_t problem_rate;
};

static int compare_problems(const struct entry *a, const struct entry *b)
{
    const struct site_place *here = &a->finding.place;
    const struct site_place *there = &b->finding.place;

    if (a->finding.kind != b->finding.kind)
        return COMPARE(a->finding.kind, b->finding.kind);
    if (a->where != b->where)
        return COMPARE(a->where, b->where);
    return COMPARE(here->domain, there->domain) ?: strcmp(here->pool ?: "", there->pool ?: "");
}

static int compare_rates(const struct entry *a, const struct entry *b)
{
    return COMPARE(b->finding.bytes_per_second, a->finding.bytes_per_second)
               ?: COMPARE(a->order, b->order);
}

static int compare_for_grouping(const void *left, const void *right)
{
    return compare_problems(left, right) ?: compare_rates(left, right);
}

static int compare_for_showing(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    if (a->is_repeat != b->is_repeat)
        return COMPARE(a->is_repeat, b->is_repeat);
    return COMPARE(b->problem_rate, a->problem_rate) ?: compare_rates(a, b);
}

static void sum_up_problem(struct entry *entries, size_t count, size_t hosts)
{
    AUTO_FREE bool *is_on_host = must_calloc(hosts, sizeof(*is_on_host));
    size_t affected = 0;
    int64_t rate = 0;

    for (size_t i = 0; i < count; i++) {
        rate += entries[i].finding.bytes_per_second;
        affected += !is_on_host[entries[i].finding.host];
        is_on_host[entries[i].finding.host] = true;
    }
    for (size_t i = 0; i < count; i++) {
        entries[i].problem_rate = rate;
        entries[i].is_repeat = i > 0;
    }
    if (affected > 1)
        vec_push(&entries->finding.evidence,
                 must_format("The same is found in %zu of %zu reports, at %s in all.", affected,
                             hosts, format_rate((double)rate).text));
}

void rank_merged_findings(struct snapshot *whole)
{
    VEC(struct entry) entries = {0};

    for (size_t i = 0; i < whole->findings.count; i++) {
        const struct finding *finding = &whole->findings.items[i];
        uint64_t where = finding->stack ? stack_name_key(finding->stack) : finding->role;

        vec_push(&entries, (struct entry){*finding, where, .order = i});
    }
    vec_sort(&entries, compare_for_grouping);
    for (size_t first = 0, end = 1; first < entries.count; end++) {
        if (end < entries.count &&
            compare_problems(&entries.items[first], &entries.items[end]) == 0)
            continue;
        sum_up_problem(&entries.items[first], end - first, whole->hosts.count);
        first = end;
    }
    vec_sort(&entries, compare_for_showing);
    for (size_t i = 0; i < entries.count; i++)
        whole->findings.items[i] = entries.items[i].finding;
    vec_free(&entries);
}
