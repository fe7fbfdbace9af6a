#include "user/export/text.h"

#include "user/base/text.h"
#include "user/export/shortlist.h"
#include "user/export/text_lines.h"
#include "user/model/describe.h"
#include "user/model/describe_oom.h"
#include "user/model/describe_pools.h"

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

enum { MOST_EVENTS_SHOWN = 8 };

/* Frees `line`. In a merged report a PID means nothing without its host. */
static char *with_host(const struct snapshot *snapshot, uint32_t host, char *line)
{
    if (snapshot->hosts.count <= 1)
        return line;

    AUTO_FREE char *rest = line;
    AUTO_FREE char *name = text_to_printable(host_name_at(&snapshot->hosts, host));
    return must_format("%-15s %s", name, rest);
}

static void write_sites(FILE *out, const struct worker_picture *worker, size_t most_sites,
                        size_t most_frames)
{
    struct shortlist shown = {0};

    text_put_line(out, 0, describe_sites_heading(worker));
    for (size_t i = 0; i < worker->sites.count && shown.count < most_sites; i++) {
        const struct site *site = &worker->sites.items[i];

        if (!shortlist_admit(&shown, site->stack, site->place.domain))
            continue;
        text_put_line(out, 0, describe_site(site));
        if (most_frames > 0)
            text_put_stack(out, site->stack, most_frames);
    }
    text_put_remainder(out, 4, worker->sites.count, shown.count, "stack");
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

static void write_events(FILE *out, const struct snapshot *snapshot)
{
    const event_list *events = &snapshot->events;
    size_t first = events->count - MIN(events->count, MOST_EVENTS_SHOWN);

    if (events->count > 0)
        fputs("\nEvents:\n", out);
    text_put_remainder(out, 2, events->count, MOST_EVENTS_SHOWN, "event");
    for (size_t i = first; i < events->count; i++)
        text_put_line(
            out, 2, with_host(snapshot, events->items[i].host, describe_event(&events->items[i])));
}

static void write_finding_details(FILE *out, const struct finding *finding, size_t most_frames)
{
    vec_for_each (line, &finding->evidence)
        text_put_paragraph(out, 4, "- ", *line);
    text_put_paragraph(out, 4, "Confidence: ", confidence_name(finding->confidence));
    if (finding->next_step && *finding->next_step)
        text_put_paragraph(out, 4, "Next step: ", finding->next_step);
    if (finding->stack)
        text_put_stack(out, finding->stack, most_frames);
    fputc('\n', out);
}

static void write_findings(FILE *out, const struct snapshot *snapshot, const struct extent *extent)
{
    if (snapshot->findings.count == 0)
        fprintf(out, "%s\n", verdict_sentence(snapshot->verdict));
    for (size_t i = 0; i < MIN(snapshot->findings.count, extent->findings); i++) {
        const struct finding *finding = &snapshot->findings.items[i];
        AUTO_FREE char *label = must_format("%s: ", finding_kind_name(finding->kind));
        const char *host =
            snapshot->hosts.count > 1 ? host_name_at(&snapshot->hosts, finding->host) : "";
        AUTO_FREE char *summary =
            must_format("%s%s%s%s", *host ? "[" : "", host, *host ? "] " : "", finding->summary);

        text_put_paragraph(out, 0, label, summary);
        if (extent->frames > 0)
            write_finding_details(out, finding, extent->frames);
    }
    text_put_remainder(out, 4, snapshot->findings.count, extent->findings, "finding");
}

static void write_kill(FILE *out, const struct snapshot *snapshot,
                       const struct worker_picture *victim, const struct extent *extent)
{
    line_list lines = describe_oom_kill(snapshot, victim);

    text_put_line(out, 0, must_strdup(lines.items[0]));
    for (size_t i = 1; extent->frames > 0 && i < lines.count; i++)
        text_put_paragraph(out, 4, "", lines.items[i]);
    line_list_free(&lines);
    if (extent->frames > 0 && victim->sites.count > 0)
        write_sites(out, victim, extent->sites, 0);
    if (extent->frames > 0)
        fputc('\n', out);
}

static void write_kills(FILE *out, const struct snapshot *snapshot, const struct extent *extent)
{
    size_t kills = 0;

    vec_for_each (worker, &snapshot->workers) {
        if ((*worker)->facts.exit.reason == KILLED_BY_OOM && kills++ < extent->detailed_workers)
            write_kill(out, snapshot, *worker, extent);
    }
    text_put_remainder(out, 4, kills, extent->detailed_workers, "OOM kill");
}

static void write_split(FILE *out, const struct worker_picture *worker)
{
    const struct split *split = &worker->split;
    AUTO_FREE char *label =
        must_format("%7d %9s: ", worker->facts.pid, format_change((double)split->total).text);
    AUTO_FREE char *parts = NULL;

    for (enum growth_part part = 0; part < GROWTH_PARTS; part++) {
        bool is_undivided = part == PART_LIVE_HEAP && split->heap_is_undivided;

        if (split->parts[part] == 0)
            continue;
        AUTO_FREE char *earlier = parts;
        parts = must_format("%s%s%s %s", earlier ?: "", earlier ? ", " : "",
                            is_undivided ? "heap (live or freed)" : growth_part_label(part),
                            format_change((double)split->parts[part]).text);
    }
    text_put_paragraph(out, 0, label, parts);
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
    write_kills(out, snapshot, extent);
    write_findings(out, snapshot, extent);
    fprintf(out, "%s%s\n", snapshot->hosts.count > 1 ? "HOST            " : "", WORKER_COLUMNS);
    for (size_t i = 0; i < MIN(count, extent->workers); i++)
        text_put_line(out, 0,
                      with_host(snapshot, snapshot->workers.items[i]->host,
                                describe_worker(snapshot->workers.items[i])));
    text_put_remainder(out, 4, count, extent->workers, "worker");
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
    write_events(out, snapshot);
    if (spots.count > 0)
        fputs("\nBlind spots:\n", out);
    vec_for_each (spot, &spots) {
        AUTO_FREE char *label = must_format("%s: ", blind_kind_name(spot->kind));
        AUTO_FREE char *summary = blind_spot_summary(spot);

        text_put_paragraph(out, 2, label, summary);
    }
    blind_spots_free(&spots);
}

void text_write_conclusion(const struct snapshot *snapshot, FILE *out)
{
    fputs("\nIn short:\n", out);
    write_kills(out, snapshot, &UPDATE);
    write_findings(out, snapshot, &UPDATE);
}
