/* The report's reader, and all that is done with what it accepts. */
#include "tests/fuzz/fuzz.h"
#include "user/export/diff_output.h"
#include "user/export/formats.h"
#include "user/export/json.h"
#include "user/export/json_read.h"
#include "user/export/metrics.h"
#include "user/model/fold.h"
#include "user/model/merge.h"

enum { TIGHT_BUDGET = 6000 };

static char *to_json(const struct snapshot *snapshot)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    json_write_report(snapshot, out);
    fclose(out);
    return text;
}

/* Derived members, such as a worker's heap, can tip a report over the limit on all its sizes. */
static struct snapshot *read_back(const char *text, uint64_t *magnitude)
{
    struct error error;
    struct snapshot *snapshot = json_read_text(text, strlen(text), "copy", magnitude, &error);

    fuzz_require(snapshot || strstr(error.message, "is too large"));
    return snapshot;
}

static void check_reads_back(const struct snapshot *snapshot)
{
    AUTO_FREE char *first = to_json(snapshot);

    snapshot_destroy(read_back(first, &(uint64_t){0}));
}

static void export_all(const struct snapshot *snapshot)
{
    static const char *const FORMATS[] = {"html", "pprof", "folded"};
    struct export_request request = {snapshot, .most_bytes = 1000000};
    struct snapshot *folded = snapshot_fold(snapshot, TIGHT_BUDGET);
    struct diff diff = diff_create(snapshot, folded ? folded : snapshot);
    FILE *out = fopen("/dev/null", "w");

    for (size_t i = 0; i < ARRAY_SIZE(FORMATS); i++)
        format_named(FORMATS[i])->write(&request, out);
    metrics_write(snapshot, "fuzz", out);
    diff_write_text(&diff, out);
    diff_write_json(&diff, out);

    /* Folding keeps every total. */
    vec_for_each (total, &diff.totals)
        fuzz_require(change_gain(total) == 0);
    check_reads_back(folded ? folded : snapshot);
    fclose(out);
    diff_free(&diff);
    snapshot_destroy(folded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = fuzz_file(data, size);
    AUTO_FREE char *path = must_format("/proc/self/fd/%d", fd);
    struct error error = {""};
    snapshot_list parts = {0};
    uint64_t magnitude = 0;

    for (size_t i = 0; i < 1 + size % 2; i++) {
        struct snapshot *part = json_read_file(path, &magnitude, &error);

        fuzz_require(part || strstr(error.message, "; "));
        if (part)
            vec_push(&parts, part);
    }
    if (parts.count > 0) {
        struct snapshot *whole = snapshots_merge(&parts);

        export_all(whole);
        snapshot_destroy(whole);
    }
    return 0;
}
