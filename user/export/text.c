#include "user/export/text.h"

#include "user/base/text.h"
#include "user/model/describe.h"
#include "user/model/describe_pools.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

struct extent {
    size_t findings;
    size_t workers;
    size_t detailed_workers;
    size_t sites;
    size_t frames;
};

static const struct extent UPDATE = {
    .findings = 3, .workers = 5, .detailed_workers = 1, .sites = 3};
static const struct extent SUMMARY = {
    .findings = 20, .workers = 20, .detailed_workers = 3, .sites = 4, .frames = 16};

enum { FRAME_INDENT = 8, MOST_EVENTS_SHOWN = 8, SHORTEST_LINE = 80, LONGEST_LINE = 200 };

static int line_width(FILE *out)
{
    struct winsize size;
    bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;

    return is_terminal ? MAX(size.ws_col, SHORTEST_LINE) : LONGEST_LINE;
}

/* Frees `text`. C++ names and command lines run to kilobytes; the JSON report has them whole. */
static void put_line(FILE *out, int indent, char *text)
{
    AUTO_FREE char *line = text;
    int room = line_width(out) - indent;
    int length = (int)strnlen(line, room + 1);

    if (length > room)
        length = room - (int)strlen("...");
    while ((line[length] & 0xc0) == 0x80) /* in the middle of a character */
        length--;
    fprintf(out, "%*s%.*s%s\n", indent, "", length, line, line[length] ? "..." : "");
}

static void put_remainder(FILE *out, int indent, size_t all, size_t shown, const char *noun)
{
    if (all > shown)
        fprintf(out, "%*s... %zu more %s%s\n", indent, "", all - shown, noun,
                all - shown > 1 ? "s" : "");
}

static void write_stack(FILE *out, const struct stack *stack, size_t most_frames)
{
    for (size_t i = 0; i < MIN(stack->depth, most_frames); i++)
        put_line(out, FRAME_INDENT, describe_frame(stack->frames[i]));
    put_remainder(out, FRAME_INDENT, stack->depth, most_frames, "frame");
    if (stack->cut != CUT_NONE)
        put_line(out, FRAME_INDENT, describe_cut(stack->cut));
}

static void write_sites(FILE *out, const struct worker_picture *worker, size_t most_sites,
                        size_t most_frames)
{
    put_line(out, 0, describe_sites_heading(worker));
    for (size_t i = 0; i < MIN(worker->sites.count, most_sites); i++) {
        put_line(out, 0, describe_site(&worker->sites.items[i]));
        if (most_frames > 0)
            write_stack(out, worker->sites.items[i].stack, most_frames);
    }
    put_remainder(out, 4, worker->sites.count, most_sites, "stack");
}

static void write_memory(FILE *out, const struct snapshot *snapshot, size_t most_workers)
{
    size_t written = 0;

    for (size_t i = 0; i < snapshot->workers.count && written < most_workers; i++) {
        line_list lines = describe_memory(snapshot, snapshot->workers.items[i]);

        if (lines.count > 0) {
            fprintf(out, "Pools and CUDA of worker %d:\n", snapshot->workers.items[i]->facts.pid);
            written++;
        }
        vec_for_each (line, &lines)
            fprintf(out, "  %s\n", *line);
        line_list_free(&lines);
    }
}

static void write_events(FILE *out, const event_list *events)
{
    size_t first = events->count - MIN(events->count, MOST_EVENTS_SHOWN);

    if (events->count > 0)
        fputs("\nEvents:\n", out);
    put_remainder(out, 2, events->count, MOST_EVENTS_SHOWN, "event");
    for (size_t i = first; i < events->count; i++)
        put_line(out, 2, describe_event(&events->items[i]));
}

/* Sentences are wrapped rather than cut, since their ends matter. */
static void put_paragraph(FILE *out, int indent, const char *label, const char *text)
{
    AUTO_FREE char *safe = text_to_printable(text ? text : "");
    int hanging = indent + (int)strlen(label);
    size_t room = line_width(out) - hanging;
    const char *rest = safe;

    fprintf(out, "%*s%s", indent, "", label);
    for (const char *end; strnlen(rest, room + 1) > room; rest = end + 1) {
        end = memrchr(rest, ' ', room + 1) ?: strchr(rest, ' ');
        if (!end)
            break;
        fprintf(out, "%.*s\n%*s", (int)(end - rest), rest, hanging, "");
    }
    fprintf(out, "%s\n", rest);
}

static void write_finding_details(FILE *out, const struct finding *finding, size_t most_frames)
{
    vec_for_each (line, &finding->evidence)
        put_paragraph(out, 4, "- ", *line);
    put_paragraph(out, 4, "Confidence: ", confidence_name(finding->confidence));
    if (finding->next_step && *finding->next_step)
        put_paragraph(out, 4, "Next step: ", finding->next_step);
    if (finding->stack)
        write_stack(out, finding->stack, most_frames);
    fputc('\n', out);
}

static void write_findings(FILE *out, const struct snapshot *snapshot, const struct extent *extent)
{
    if (snapshot->findings.count == 0)
        fprintf(out, "%s\n", verdict_sentence(snapshot->verdict));
    for (size_t i = 0; i < MIN(snapshot->findings.count, extent->findings); i++) {
        const struct finding *finding = &snapshot->findings.items[i];
        AUTO_FREE char *label = must_format("%s: ", finding_kind_name(finding->kind));

        put_paragraph(out, 0, label, finding->summary);
        if (extent->frames > 0)
            write_finding_details(out, finding, extent->frames);
    }
    put_remainder(out, 4, snapshot->findings.count, extent->findings, "finding");
}

static void write_split(FILE *out, const struct worker_picture *worker)
{
    const struct split *split = &worker->split;
    const char *separator = ":";

    fprintf(out, "%7d %9s", worker->facts.pid, format_change((double)split->total).text);
    for (enum growth_part part = 0; part < GROWTH_PARTS; part++) {
        bool is_undivided = part == PART_LIVE_HEAP && split->heap_is_undivided;

        if (split->parts[part] == 0)
            continue;
        fprintf(out, "%s %s %s", separator,
                is_undivided ? "heap (live or freed)" : growth_part_label(part),
                format_change((double)split->parts[part]).text);
        separator = ",";
    }
    fputc('\n', out);
}

static void write_splits(FILE *out, const struct snapshot *snapshot, size_t most_workers)
{
    const char *heading = "\nGrowth of host memory, by worker:\n";

    for (size_t i = 0; i < MIN(snapshot->workers.count, most_workers); i++) {
        if (snapshot->workers.items[i]->split.total == 0)
            continue;
        fputs(heading, out);
        write_split(out, snapshot->workers.items[i]);
        heading = "";
    }
}

static void write_tables(FILE *out, const struct snapshot *snapshot, const struct extent *extent)
{
    AUTO_FREE char *totals = describe_totals(snapshot);
    size_t count = snapshot->workers.count;

    fprintf(out, "memwatch %s\n", totals);
    write_findings(out, snapshot, extent);
    fprintf(out, "%s\n", WORKER_COLUMNS);
    for (size_t i = 0; i < MIN(count, extent->workers); i++)
        put_line(out, 0, describe_worker(snapshot->workers.items[i]));
    put_remainder(out, 4, count, extent->workers, "worker");
    write_memory(out, snapshot, extent->detailed_workers);

    for (size_t i = 0; i < MIN(count, extent->detailed_workers); i++) {
        if (snapshot->workers.items[i]->sites.count == 0)
            continue;
        if (extent->frames > 0)
            fputc('\n', out);
        write_sites(out, snapshot->workers.items[i], extent->sites, i == 0 ? extent->frames : 0);
    }
}

void text_write_update(const struct snapshot *snapshot, FILE *out)
{
    write_tables(out, snapshot, &UPDATE);
    fputc('\n', out);
}

void text_write_summary(const struct snapshot *snapshot, FILE *out)
{
    blind_spot_list spots = describe_blind_spots(snapshot);

    write_tables(out, snapshot, &SUMMARY);
    write_splits(out, snapshot, SUMMARY.workers);
    write_events(out, &snapshot->events);
    if (spots.count > 0)
        fputs("\nBlind spots:\n", out);
    vec_for_each (spot, &spots) {
        AUTO_FREE char *summary = blind_spot_summary(spot);
        fprintf(out, "  %s: %s\n", blind_kind_name(spot->kind), summary);
    }
    blind_spots_free(&spots);
}
