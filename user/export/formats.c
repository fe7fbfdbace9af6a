#include "user/export/formats.h"

#include "user/base/alloc.h"
#include "user/base/text.h"

#include <string.h>

static const struct format FORMATS[] = {
    {"text", ".txt", .write = export_text},
    {"json", ".json", .write = export_json},
    {"html", ".html", .write = export_html},
    {"pprof", ".pb.gz", .is_binary = true, .is_profile = true, .write = export_pprof},
    {"folded", ".folded", .is_profile = true, .write = export_folded},
};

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
    for (size_t i = 0; path && i < ARRAY_SIZE(FORMATS); i++) {
        if (text_ends_with(path, FORMATS[i].suffix))
            return &FORMATS[i];
    }
    return &FORMATS[0];
}
