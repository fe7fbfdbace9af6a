#include "user/cli/saver.h"

#include "user/base/thread.h"
#include "user/cli/invoker.h"
#include "user/cli/this_host.h"
#include "user/export/formats.h"

#include <errno.h>
#include <string.h>
#include <time.h>

struct saver {
    struct snapshot snapshot; /* all of it is borrowed but the hosts */
    uint64_t most_bytes;
    pthread_t thread;
    int doorbell;
    char *outcome;
};

static void write_report(const void *request, FILE *out)
{
    export_json(request, out);
}

static void *save(void *argument)
{
    struct saver *saver = argument;
    time_t now = time(NULL);
    struct export_request request = {&saver->snapshot, .most_bytes = saver->most_bytes};
    struct error error;
    char path[64];

    strftime(path, sizeof(path), "memwatch-%Y%m%d-%H%M%S.json", localtime_r(&now, &(struct tm){0}));
    struct output_file *file = output_file_open(path, &REPORT_OUTPUT, invoker_identity(), &error);
    if (file && output_file_write(file, write_report, &request, &error))
        saver->outcome = must_format("Saved %s.", path);
    else /* the rest of the message is about -o */
        saver->outcome =
            must_format("Not saved: %.*s", (int)strcspn(error.message, ";"), error.message);
    output_file_close(file);
    doorbell_ring(saver->doorbell);
    return NULL;
}

struct saver *saver_start(const struct snapshot *snapshot, const struct options *options)
{
    struct saver *saver = must_calloc(1, sizeof(*saver));

    *saver = (struct saver){*snapshot, options->max_report, .doorbell = doorbell_create()};
    saver->snapshot.hosts = (host_list){0};
    vec_push(&saver->snapshot.hosts, this_host(options));
    if (saver->doorbell < 0 || !thread_start(&saver->thread, "mw-save", save, saver)) {
        saver->outcome = must_format("Not saved: %s", strerror(errno));
        close_pointee(&saver->doorbell);
        saver->doorbell = -1;
    }
    return saver;
}

int saver_doorbell(const struct saver *saver)
{
    return saver ? saver->doorbell : -1;
}

char *saver_finish(struct saver *saver)
{
    AUTO_FREE struct saver *finished = saver;
    AUTO_CLOSE int doorbell = finished->doorbell;

    if (doorbell >= 0)
        pthread_join(finished->thread, NULL);
    hosts_free(&finished->snapshot.hosts);
    return finished->outcome;
}
