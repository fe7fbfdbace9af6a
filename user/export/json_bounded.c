/* The JSON report, folded until it fits its size limit. */
#include "user/export/formats.h"
#include "user/export/json.h"
#include "user/model/fold.h"

/* Folding goes by estimates, so the first try leaves this much of the limit to spare. */
static const double MARGIN = 0.95;

enum { MOST_TRIES = 12 };

static char *render(const struct snapshot *snapshot, double budget, size_t *length)
{
    struct snapshot *folded = snapshot_fold(snapshot, (int64_t)budget);
    char *text = NULL;
    FILE *memory = must_exist(open_memstream(&text, length));

    json_write_report(folded ? folded : snapshot, memory);
    snapshot_destroy(folded);
    bool is_whole = !ferror(memory);
    return must_exist(fclose(memory) == 0 && is_whole ? text : NULL);
}

void export_json(const struct export_request *request, FILE *out)
{
    double most = (double)request->most_bytes;
    double budget = most * MARGIN;

    for (int tries = 1;; tries++) {
        size_t length;
        AUTO_FREE char *text = render(request->snapshot, budget, &length);

        if (length <= request->most_bytes || tries == MOST_TRIES) {
            fwrite(text, 1, length, out);
            return;
        }
        budget *= most / (double)length * pow(MARGIN, tries * tries);
    }
}
