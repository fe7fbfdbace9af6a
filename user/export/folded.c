/* Folded stacks, as flamegraph.pl and speedscope take them: "role;main;decode 4096". */
#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/export/formats.h"
#include "user/model/profile.h"

#include <inttypes.h>
#include <string.h>

struct folded_line {
    char *path;
    int64_t bytes;
    UT_hash_handle hh;
};

static void put_name(FILE *out, const char *separator, const char *name, const char *suffix)
{
    AUTO_FREE char *safe = text_to_printable(name);

    for (char *next = safe; (next = strchr(next, ';'));)
        *next = ':';
    fprintf(out, "%s%s%s", separator, safe, suffix);
}

static void put_frame(FILE *out, const struct frame *frame)
{
    AUTO_FREE char *name = frame_full_name(frame);

    /* A Python function's name says little without its file. "_[j]" is flamegraph.pl's mark. */
    if (frame->language == LANGUAGE_PYTHON && frame->file) {
        put_name(out, ";", name, " (");
        put_name(out, "", path_basename(frame->file), ")_[p]");
    } else {
        put_name(out, ";", name, frame->language == LANGUAGE_JVM ? "_[j]" : "");
    }
}

static char *path_of(const char *role, const struct site *site)
{
    const char *missing = stack_missing_root(site->stack);
    char *path = NULL;
    size_t length;
    FILE *out = must_exist(open_memstream(&path, &length));

    put_name(out, "", *role ? role : "?", "");
    if (missing)
        put_name(out, ";", missing, "");
    for (size_t i = site->stack->depth; i-- > 0;)
        put_frame(out, site->stack->frames[i]);
    if (site->place.domain != DOMAIN_HEAP)
        put_name(out, ";[", site->place.pool ?: domain_name(site->place.domain), "]");
    if (site->estimated)
        fputs(";[estimate]", out);
    fclose(out);
    return path;
}

static void add_site(struct folded_line **lines, const char *role, const struct site *site)
{
    AUTO_FREE char *path = path_of(role, site);
    struct folded_line *line;

    HASH_FIND_STR(*lines, path, line);
    if (!line) {
        line = must_calloc(1, sizeof(*line));
        line->path = must_strdup(path);
        HASH_ADD_KEYPTR(hh, *lines, line->path, strlen(path), line);
    }
    line->bytes += site_bytes_in_use(site);
}

static void line_destroy(struct folded_line *line)
{
    free(line->path);
    free(line);
}

void export_folded(const struct export_request *request, FILE *out)
{
    struct folded_line *lines = NULL;

    vec_for_each (worker, &request->snapshot->workers) {
        const char *role = worker_role_name(request->snapshot, *worker);

        vec_for_each (site, &(*worker)->sites) {
            if (site_is_in_profile(site, request->domain) && site_bytes_in_use(site) > 0)
                add_site(&lines, role, site);
        }
    }
    hash_for_each (line, lines)
        fprintf(out, "%s %" PRId64 "\n", line->path, line->bytes);
    hash_destroy(lines, line_destroy);
}
