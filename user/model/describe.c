#include "user/model/describe.h"

#include "user/base/text.h"
#include "user/base/units.h"
#include "user/model/headline.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char WORKER_COLUMNS[] = "    PID   GREW/1m      HEAP   HEAP RATE      RSS  STATE    COMMAND";
const char SITE_COLUMNS[] = "       RATE      LIVE    BLOCKS  WHERE";

/* Frees `text`. */
static char *printable(char *text)
{
    AUTO_FREE char *raw = text;

    return text_to_printable(raw);
}

static struct short_text marked_bytes(int64_t bytes, bool estimated)
{
    struct short_text result;

    snprintf(result.text, sizeof(result.text), "%s%.16s", estimated ? "~" : "",
             format_bytes((double)bytes).text);
    return result;
}

char *describe_totals(const struct snapshot *snapshot)
{
    size_t running = 0;
    int64_t bytes = 0;
    int64_t rate = 0;
    bool estimated = false;

    vec_for_each (worker, &snapshot->workers) {
        if ((*worker)->facts.exit.reason != STILL_RUNNING)
            continue;
        running++;
        bytes += (*worker)->heap_bytes;
        rate += (*worker)->heap_bytes_per_second;
        estimated |= (*worker)->estimated;
    }
    AUTO_FREE char *heap =
        must_format("; heap %s%s%s", marked_bytes(bytes, estimated).text, rate ? ", " : "",
                    rate ? format_rate((double)rate).text : "");
    return must_format("after %s: %zu running, %zu exited%s",
                       format_duration(snapshot->duration).text, running,
                       snapshot->workers.count - running, running ? heap : "");
}

static struct short_text state_of(struct worker_exit exit)
{
    struct short_text state = {"running"};

    if (exit.reason == EXITED)
        snprintf(state.text, sizeof(state.text), "exit %d", exit.code);
    else if (exit.reason == KILLED_BY_SIGNAL && sigabbrev_np(exit.code))
        snprintf(state.text, sizeof(state.text), "SIG%s", sigabbrev_np(exit.code));
    else if (exit.reason == KILLED_BY_SIGNAL)
        snprintf(state.text, sizeof(state.text), "SIG%d", exit.code);
    else if (exit.reason == ENDED_UNSEEN)
        snprintf(state.text, sizeof(state.text), "gone");
    return state;
}

/* The program's directory would crowd out the arguments that tell workers apart. */
static const char *short_command(const char *command)
{
    const char *slash = memrchr(command, '/', strcspn(command, " "));

    return slash ? slash + 1 : command;
}

char *describe_worker(const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;

    return printable(
        must_format("%7d %9s %9s %11s %8s  %-8s %s", facts->pid,
                    format_change((double)worker->growth_bytes).text,
                    marked_bytes(worker->heap_bytes, worker->estimated).text,
                    format_rate((double)worker->heap_bytes_per_second).text,
                    facts->rss_bytes ? format_bytes((double)facts->rss_bytes).text : "?",
                    state_of(facts->exit).text, short_command(facts->command)));
}

char *describe_place(struct site_place place)
{
    if (place.pool)
        return printable(
            must_format("%s%s", place.pool, place.domain == DOMAIN_POOL_MISS ? " grew" : ""));
    if (place.domain == DOMAIN_CUDA_DEVICE)
        return must_strdup(place.device == DEVICE_UNKNOWN ? "cuda:?"
                                                          : device_name(place.device).text);
    return must_strdup(domain_name(place.domain));
}

char *describe_site(const struct site *site)
{
    AUTO_FREE char *place = describe_place(site->place);
    AUTO_FREE char *tag =
        site->place.domain == DOMAIN_HEAP ? must_strdup("") : must_format("[%s] ", place);
    const struct frame *headline = headline_frame(site->stack);
    AUTO_FREE char *where = headline ? describe_frame(headline) : must_strdup("(no stack)");

    return must_format("%11s %9s %9s  %s%s%s", format_rate((double)site->bytes_per_second).text,
                       marked_bytes(site->live_bytes, site->estimated).text,
                       format_count((uint64_t)site->live_count).text, tag,
                       site->stack->cut == CUT_NONE ? "" : "[cut] ", where);
}

static char *name_of(const struct frame *frame)
{
    if (frame->function)
        return headline_name(frame->function);
    return must_format("%s%s0x%" PRIx64, frame->module ? frame->module : "",
                       frame->module ? "+" : "", frame->address);
}

char *describe_frame(const struct frame *frame)
{
    AUTO_FREE char *name = name_of(frame);

    if (frame->line > 0)
        return printable(must_format("%s (%s:%d%s)", name, path_basename(frame->file), frame->line,
                                     frame->inlined ? ", inlined" : ""));
    if (frame->function && frame->module)
        return printable(must_format("%s (%s)", name, frame->module));
    return text_to_printable(name);
}

char *describe_cut(enum stack_cut cut)
{
    return must_format("[incomplete: %s]", stack_cut_explanation(cut));
}

char *describe_no_sites(const struct worker_picture *worker)
{
    vec_for_each (spot, &worker->facts.blind_spots) {
        if (blind_kind_is_grave(spot->kind) || spot->kind == BLIND_WORKER_MISSED)
            return printable(blind_spot_summary(spot));
    }
    return must_strdup("It holds no block that it allocated while it was watched.");
}

/* A grave kind keeps its first detail as an example. The others' details are figures, which don't
 * add up. */
static void merge_spots(struct blind_spot *by_kind, const blind_spot_list *spots)
{
    vec_for_each (spot, spots) {
        struct blind_spot *sum = &by_kind[spot->kind];

        if (sum->count == 0)
            *sum = *spot;
        else
            *sum = (struct blind_spot){spot->kind, sum->count + spot->count,
                                       blind_kind_is_grave(spot->kind) ? sum->detail : NULL};
    }
}

blind_spot_list describe_blind_spots(const struct snapshot *snapshot)
{
    struct blind_spot by_kind[BLIND_KINDS] = {0};
    blind_spot_list merged = {0};

    vec_for_each (worker, &snapshot->workers)
        merge_spots(by_kind, &(*worker)->facts.blind_spots);
    merge_spots(by_kind, &snapshot->blind_spots);
    for (size_t kind = 0; kind < BLIND_KINDS; kind++) {
        AUTO_FREE char *detail =
            by_kind[kind].detail ? text_to_printable(by_kind[kind].detail) : NULL;
        blind_spots_add(&merged, kind, by_kind[kind].count, detail);
    }
    return merged;
}
