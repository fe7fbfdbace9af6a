#include "user/symbolize/demangle.h"

#include "user/base/alloc.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* Where the first clone suffix starts, or the name's end. */
static size_t length_without_suffix(const char *name)
{
    static const char *const SUFFIXES[] = {".cold",       ".part.",     ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm."};
    size_t length = strlen(name);

    for (size_t i = 0; i < ARRAY_SIZE(SUFFIXES); i++) {
        const char *found = strstr(name, SUFFIXES[i]);
        if (found && found > name && (size_t)(found - name) < length)
            length = (size_t)(found - name);
    }
    return length;
}

bool symbol_is_clone(const char *name)
{
    return name[length_without_suffix(name)] != '\0';
}

static char *demangle_with(const char *name, int options)
{
    char *original = must_format("%.*s", (int)length_without_suffix(name), name);
    char *demangled = cplus_demangle(original, options | DMGL_ANSI | DMGL_AUTO);

    if (!demangled)
        return original;
    free(original);
    return demangled;
}

char *demangle(const char *name)
{
    return name ? demangle_with(name, DMGL_PARAMS) : NULL;
}

char *demangle_bare(const char *name)
{
    return demangle_with(name, 0);
}
