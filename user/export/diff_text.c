#include "user/base/text.h"
#include "user/export/diff_output.h"
#include "user/export/shortlist.h"
#include "user/export/text_lines.h"
#include "user/model/describe.h"
#include "user/model/profile.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_GAINS = 20, MOST_LOSSES = 10, GAINS_WITH_CALLERS = 3, MOST_FRAMES = 12 };

static const char COLUMNS[] = "    CHANGE       OLD       NEW";

static void write_side(FILE *out, const char *label, const struct snapshot *snapshot)
{
    size_t count = snapshot->workers.count;

    fprintf(out, "%s: %zu worker%s over %s, %zu finding%s\n", label, count, count == 1 ? "" : "s",
            format_duration(snapshot->duration).text, snapshot->findings.count,
            snapshot->findings.count == 1 ? "" : "s");
    for (size_t i = 0; i < MIN(snapshot->findings.count, GAINS_WITH_CALLERS); i++)
        text_put_paragraph(out, 2, "- ", snapshot->findings.items[i].summary);
}

static char *describe_change(const struct change *change, const char *what)
{
    return must_format("%10s %9s %9s  %s%s", format_change((double)change_gain(change)).text,
                       format_bytes((double)change->bytes[BEFORE]).text,
                       format_bytes((double)change->bytes[AFTER]).text,
                       change->estimated ? "(estimate) " : "", what);
}

/* Devices are added up, so none is named. */
static char *describe_domain(struct site_place place)
{
    const char *detail = domain_detail(place.domain);

    if (place.pool)
        return describe_place(place);
    return must_format("%s%s%s", domain_name(place.domain), detail ? ", " : "", detail ?: "");
}

static void write_totals(FILE *out, const change_list *totals)
{
    fprintf(out, "\n%s  ALL WORKERS\n", COLUMNS);
    vec_for_each (change, totals) {
        AUTO_FREE char *domain = describe_domain(change->place);
        AUTO_FREE char *what = must_format(
            "%s%s", domain, domain_adds_up(change->place.domain) ? "" : " (another view)");

        text_put_line(out, 0, describe_change(change, what));
    }
}

static void write_change(FILE *out, const struct change *change, bool with_callers)
{
    AUTO_FREE char *where = change->stack->depth > 0
                                ? describe_headline(change->stack)
                                : must_strdup(stack_missing_root(change->stack) ?: "(no stack)");
    AUTO_FREE char *domain = describe_domain(change->place);
    AUTO_FREE char *what = change->place.domain == DOMAIN_HEAP
                               ? must_strdup(where)
                               : must_format("[%s] %s", domain, where);

    text_put_line(out, 0, describe_change(change, what));
    if (with_callers)
        text_put_stack(out, change->stack, MOST_FRAMES);
}

static bool admit(struct shortlist *list, const struct change *change)
{
    return shortlist_admit(list, change->stack, change->place.domain);
}

static void write_gains(FILE *out, const struct change *gains, size_t count)
{
    struct shortlist shown = {0};

    if (count == 0)
        fputs("\nNo stack grew.\n", out);
    else
        fprintf(out, "\n%s  STACKS THAT GREW\n", COLUMNS);
    for (size_t i = 0; i < count && shown.count < MOST_GAINS; i++) {
        if (admit(&shown, &gains[i]))
            write_change(out, &gains[i], shown.count <= GAINS_WITH_CALLERS);
    }
    text_put_remainder(out, 4, count, shown.count, "stack");
}

/* The greatest is the last. */
static void write_losses(FILE *out, const struct change *losses, size_t count)
{
    struct shortlist shown = {0};

    fprintf(out, "\n%s  STACKS THAT SHRANK\n", COLUMNS);
    for (size_t i = count; i-- > 0 && shown.count < MOST_LOSSES;) {
        if (admit(&shown, &losses[i]))
            write_change(out, &losses[i], false);
    }
    text_put_remainder(out, 4, count, shown.count, "stack");
}

static void write_stacks(FILE *out, const change_list *changes)
{
    size_t gains = 0;

    while (gains < changes->count && change_gain(&changes->items[gains]) > 0)
        gains++;
    write_gains(out, changes->items, gains);
    if (gains < changes->count)
        write_losses(out, changes->items + gains, changes->count - gains);
}

/* What one side could not see looks like a change. */
static void write_cautions(FILE *out, const char *label, const struct snapshot *snapshot)
{
    blind_spot_list spots = describe_blind_spots(snapshot);
    size_t untraced = 0;

    vec_for_each (worker, &snapshot->workers)
        untraced += (*worker)->facts.tracing.state != TRACING_EXACT;
    if (untraced > 0)
        fprintf(out, "\nIn %s, the heap of %zu worker%s was not traced exactly.\n", label, untraced,
                untraced == 1 ? "" : "s");
    if (spots.count > 0)
        fprintf(out, "\nBlind spots of %s:", label);
    vec_for_each (spot, &spots)
        fprintf(out, " %s", blind_kind_name(spot->kind));
    if (spots.count > 0)
        fputc('\n', out);
    blind_spots_free(&spots);
}

void diff_write_text(const struct diff *diff, FILE *out)
{
    write_side(out, "OLD", diff->sides[BEFORE]);
    write_side(out, "NEW", diff->sides[AFTER]);
    write_totals(out, &diff->totals);
    write_stacks(out, &diff->stacks);
    write_cautions(out, "OLD", diff->sides[BEFORE]);
    write_cautions(out, "NEW", diff->sides[AFTER]);
}
