#include "user/model/describe.h"

#include "user/base/text.h"
#include "user/base/units.h"
#include "user/model/headline.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char WORKER_COLUMNS[] = "    PID  GREW/1m   MEMORY       RATE  TRACING      STATE    COMMAND";
const char SITE_COLUMNS[] = "       RATE      LIVE    BLOCKS  WHERE";

/* Frees `text`. */
static char *printable(char *text)
{
    AUTO_FREE char *raw = text;

    return text_to_printable(raw);
}

struct short_text describe_bytes(int64_t bytes, bool estimated)
{
    struct short_text result;

    snprintf(result.text, sizeof(result.text), "%s%.16s", estimated ? "~" : "",
             format_bytes((double)bytes).text);
    return result;
}

char *describe_totals(const struct snapshot *snapshot)
{
    size_t running = 0;
    int64_t rate = snapshot->memory_bytes_per_second;

    vec_for_each (worker, &snapshot->workers)
        running += (*worker)->facts.exit.reason == STILL_RUNNING;
    AUTO_FREE char *memory =
        must_format("; memory %s%s%s", format_bytes((double)snapshot->memory_bytes).text,
                    rate ? ", " : "", rate ? format_rate((double)rate).text : "");
    return must_format("after %s: %zu running, %zu exited%s",
                       format_duration(snapshot->duration).text, running,
                       snapshot->workers.count - running, running ? memory : "");
}

struct short_text describe_share(double share)
{
    struct short_text result = {"<1%"};

    if (share <= 0 || share >= 0.01)
        snprintf(result.text, sizeof(result.text), "%.0f%%", 100 * share);
    return result;
}

struct short_text describe_tracing(const struct tracing *tracing)
{
    struct short_text result;

    snprintf(result.text, sizeof(result.text), "%-7s %4.8s",
             tracing->is_pinned ? "pinned" : tracing_state_name(tracing->state),
             describe_share(tracing->overhead).text);
    return result;
}

struct short_text describe_exit(struct worker_exit exit)
{
    struct short_text state = {"running"};

    if (exit.reason == EXITED)
        snprintf(state.text, sizeof(state.text), "exit %d", exit.code);
    else if (exit.reason == KILLED_BY_SIGNAL && sigabbrev_np(exit.code))
        snprintf(state.text, sizeof(state.text), "SIG%s", sigabbrev_np(exit.code));
    else if (exit.reason == KILLED_BY_SIGNAL)
        snprintf(state.text, sizeof(state.text), "SIG%d", exit.code);
    else if (exit.reason == KILLED_BY_OOM)
        snprintf(state.text, sizeof(state.text), "OOM kill");
    else if (exit.reason == ENDED_UNSEEN)
        snprintf(state.text, sizeof(state.text), "gone");
    return state;
}

const char *short_command(const char *command)
{
    const char *slash = memrchr(command, '/', strcspn(command, " "));

    return slash ? slash + 1 : command;
}

char *describe_worker(const struct worker_picture *worker)
{
    const struct worker_facts *facts = &worker->facts;

    return printable(
        must_format("%7d %8s %8s %10s  %-11s %-8s %s", facts->pid,
                    format_change((double)worker->growth_bytes).text,
                    facts->rss_bytes ? format_bytes((double)worker->memory_bytes).text : "?",
                    format_rate((double)worker->memory_bytes_per_second).text,
                    describe_tracing(&facts->tracing).text, describe_exit(facts->exit).text,
                    short_command(facts->command)));
}

char *describe_place(struct site_place place)
{
    const char *detail = domain_detail(place.domain);

    if (place.pool)
        return printable(
            must_format("%s%s", place.pool, place.domain == DOMAIN_POOL_MISS ? " grew" : ""));
    if (place.domain == DOMAIN_CUDA_DEVICE)
        return must_strdup(place.device == DEVICE_UNKNOWN ? "cuda:?"
                                                          : device_name(place.device).text);
    return must_format("%s%s%s", domain_name(place.domain), detail ? " " : "",
                       detail ? detail : "");
}

char *describe_site_tags(const struct site *site)
{
    const char *cut = site->stack->cut == CUT_NONE ? "" : "[cut] ";
    AUTO_FREE char *place = describe_place(site->place);

    if (site->error_bytes > 0)
        return must_format("[+-%s] %s", describe_bytes(site->error_bytes, false).text, cut);
    if (site->place.domain == DOMAIN_HEAP)
        return must_strdup(cut);
    if (site->place.domain == DOMAIN_MMAP)
        return must_format("[%s, %s resident] %s", place,
                           describe_bytes(site->resident_bytes, true).text, cut);
    return must_format("[%s] %s", place, cut);
}

char *describe_headline(const struct stack *stack)
{
    const struct frame *headline = headline_frame(stack);
    if (!headline)
        return must_strdup(stack->cut == CUT_FOLDED ? "(other)" : "(no stack)");

    const struct frame *beneath = headline_library_frame(stack);
    AUTO_FREE char *own = describe_frame(headline);
    AUTO_FREE char *library = beneath ? describe_frame(beneath) : NULL;
    return must_format("%s%s%s", own, library ? " > " : "", library ? library : "");
}

char *describe_site(const struct site *site)
{
    AUTO_FREE char *tags = describe_site_tags(site);
    AUTO_FREE char *where = describe_headline(site->stack);

    return must_format("%11s %9s %9s  %s%s", format_rate((double)site->bytes_per_second).text,
                       describe_bytes(site->live_bytes, site->estimated).text,
                       format_count((uint64_t)site->live_count).text, tags, where);
}

char *describe_sites_heading(const struct worker_picture *worker)
{
    double window_time = worker->facts.tracing.window_time;

    if (window_time == 0)
        return must_format("%s (worker %d)", SITE_COLUMNS, worker->facts.pid);
    return must_format("%s (worker %d; heap as of the window at %s)", SITE_COLUMNS,
                       worker->facts.pid, format_duration(window_time).text);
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
    if (worker->facts.tracing.state == TRACING_LIGHT)
        return must_strdup("Its heap is not traced in light mode.");
    if (worker->facts.tracing.state == TRACING_PAUSED)
        return must_strdup("Its heap is not traced now, since that would exceed the budget.");
    if (worker->facts.tracing.state == TRACING_SAMPLED)
        return must_strdup("None of the blocks that it holds was sampled.");
    return must_strdup("It holds no block that it allocated while it was watched.");
}

/*
 * A kind that is warned of keeps its first detail as an example. The others'
 * details are figures, which don't add up.
 */
static void merge_spots(struct blind_spot *by_kind, const blind_spot_list *spots)
{
    vec_for_each (spot, spots) {
        struct blind_spot *sum = &by_kind[spot->kind];

        if (sum->count == 0)
            *sum = *spot;
        else
            *sum = (struct blind_spot){spot->kind, sum->count + spot->count,
                                       blind_kind_is_warned_of(spot->kind) ? sum->detail : NULL};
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
