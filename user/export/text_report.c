/* A saved report as text for a bug report: where and how it was recorded, then the summary. */
#include "user/base/text.h"
#include "user/export/formats.h"
#include "user/export/text.h"
#include "user/export/text_lines.h"

#include <sys/param.h>
#include <time.h>

enum { MOST_HOSTS_SHOWN = 10 };

static void write_host(FILE *out, const struct host *host)
{
    if (!host->name || !*host->name)
        return;
    AUTO_FREE char *machine =
        must_format("%s: Linux %s, %u CPUs, %s; memwatch %s", host->name, host->kernel, host->cpus,
                    format_bytes((double)host->memory_bytes).text, host->version);

    text_put_paragraph(out, 0, "Host ", machine);
    if (*host->command_line)
        text_put_line(out, 2, text_to_printable(host->command_line));
}

void export_text(const struct export_request *request, FILE *out)
{
    const struct snapshot *snapshot = request->snapshot;
    time_t start = (time_t)snapshot->started_at;
    char date[32];

    strftime(date, sizeof(date), "%F %T UTC", gmtime_r(&start, &(struct tm){0}));
    fprintf(out, "Recorded from %s in mode %s", date, mode_name(snapshot->policy.mode));
    fputs(snapshot->is_final ? ".\n" : "; memwatch was still running, or was killed.\n", out);
    for (size_t i = 0; i < MIN(snapshot->hosts.count, MOST_HOSTS_SHOWN); i++)
        write_host(out, &snapshot->hosts.items[i]);
    text_put_remainder(out, 2, snapshot->hosts.count, MOST_HOSTS_SHOWN, "host");
    fputc('\n', out);
    text_write_summary(snapshot, out);
}
