#include "user/export/formats.h"

#include "user/base/alloc.h"
#include "user/base/text.h"

#include <string.h>

static const struct format FORMATS[] = {
    {"text", {".txt"}, .write = export_text},
    {"json", {".json"}, .write = export_json},
    {"html", {".html", ".htm"}, .write = export_html},
    {"pprof", {".pb.gz", ".pprof"}, .is_binary = true, .is_profile = true, .write = export_pprof},
    {"folded", {".folded"}, .is_profile = true, .write = export_folded},
};

/* Plain text under such a name would only look like a broken file. */
static const char *const FOREIGN_ENDINGS[] = {".gz", ".zip", ".svg", ".png", ".pdf", ".csv"};

static bool ends_with_any(const char *path, const char *const *endings, size_t count)
{
    for (size_t i = 0; path && i < count && endings[i]; i++) {
        if (text_ends_with(path, endings[i]))
            return true;
    }
    return false;
}

const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(FORMATS); i++) {
        if (strcmp(name, FORMATS[i].name) == 0)
            return &FORMATS[i];
    }
    return NULL;
}

const struct format *format_for_path(const char *path)
{
    for (size_t i = 0; i < ARRAY_SIZE(FORMATS); i++) {
        if (ends_with_any(path, FORMATS[i].endings, ARRAY_SIZE(FORMATS[i].endings)))
            return &FORMATS[i];
    }
    return ends_with_any(path, FOREIGN_ENDINGS, ARRAY_SIZE(FOREIGN_ENDINGS)) ? NULL : &FORMATS[0];
}
