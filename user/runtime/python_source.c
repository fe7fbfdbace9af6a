#include "user/runtime/python_source.h"

#include "user/base/text.h"
#include "user/proc/maps.h"
#include "user/proc/process.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 4 << 20, DEEPEST_NESTING = 32, LONGEST_NAME = 256 };

struct scanner {
    const char *at;
    int line;
};

struct scope {
    size_t indent;
    const char *name; /* NULL if the statement defines nothing */
    int length;
    bool is_function;
};

static void advance(struct scanner *scanner)
{
    scanner->line += *scanner->at == '\n';
    scanner->at += *scanner->at != '\0';
}

/* Even in a raw string, a backslash keeps the next character from ending it. */
static void skip_escape(struct scanner *scanner)
{
    advance(scanner);
    scanner->at += *scanner->at == '\r';
    advance(scanner);
}

static void skip_string(struct scanner *scanner)
{
    const char *quotes = scanner->at;
    size_t count = quotes[1] == quotes[0] && quotes[2] == quotes[0] ? 3 : 1;

    scanner->at += count;
    while (*scanner->at && strncmp(scanner->at, quotes, count) != 0) {
        if (*scanner->at == '\\')
            skip_escape(scanner);
        else
            advance(scanner);
    }
    scanner->at += *scanner->at ? count : 0;
}

/* Moves past a logical line, which strings, brackets and backslashes can stretch over several. */
static void skip_statement(struct scanner *scanner)
{
    int depth = 0;

    while (*scanner->at && (*scanner->at != '\n' || depth > 0)) {
        char next = *scanner->at;

        depth += (strchr("([{", next) != NULL) - (strchr(")]}", next) != NULL);
        if (next == '"' || next == '\'')
            skip_string(scanner);
        else if (next == '#')
            scanner->at += strcspn(scanner->at, "\n");
        else if (next == '\\')
            skip_escape(scanner);
        else
            advance(scanner);
    }
    advance(scanner);
}

static bool take_keyword(const char **text, const char *keyword)
{
    size_t length = strlen(keyword);

    if (strncmp(*text, keyword, length) != 0 || !isblank((unsigned char)(*text)[length]))
        return false;
    *text += length + strspn(*text + length, " \t");
    return true;
}

static struct scope scope_of(const char *statement, size_t indent)
{
    take_keyword(&statement, "async");
    bool is_function = take_keyword(&statement, "def");
    if (!is_function && !take_keyword(&statement, "class"))
        return (struct scope){0};

    size_t length = strcspn(statement, " \t\r\n(:\\");
    return (struct scope){indent, statement, length < LONGEST_NAME ? (int)length : LONGEST_NAME,
                          is_function};
}

/* NULL unless the innermost is `name`. */
static char *join(const struct scope *scopes, size_t count, const char *name)
{
    const struct scope *own = &scopes[count - 1];
    if (strlen(name) != (size_t)own->length || strncmp(own->name, name, strlen(name)) != 0)
        return NULL;

    char *qualified = must_strdup(name);
    while (own > scopes) {
        own--;
        AUTO_FREE char *inner = qualified;
        qualified = must_format("%.*s.%s%s", own->length, own->name,
                                own->is_function ? "<locals>." : "", inner);
    }
    return qualified;
}

char *python_source_qualify(const char *text, const char *name, int line)
{
    struct scope scopes[DEEPEST_NESTING];
    size_t count = 0;
    bool has_begun = false;

    for (struct scanner scanner = {text, 1}; *scanner.at; skip_statement(&scanner)) {
        size_t indent = strspn(scanner.at, " \t");
        const char *statement = scanner.at + indent;
        if (strchr("#\r\n\f", *statement))
            continue;

        struct scope scope = scope_of(statement, indent);
        while (count > 0 && scopes[count - 1].indent >= indent)
            count--;
        if (count == DEEPEST_NESTING || (scanner.line > line && !has_begun))
            return NULL;
        if (scope.name)
            scopes[count++] = scope;
        has_begun = scanner.line >= line;
        if (has_begun && *statement != '@')
            return scope.name ? join(scopes, count, name) : NULL;
    }
    return NULL;
}

/* Python 3.8 keeps a script's path as it was typed. */
static char *absolute_path(pid_t thread, const char *path)
{
    AUTO_FREE char *link = must_format("/proc/%d/cwd", thread);
    char folder[PATH_MAX] = "";

    if (*path == '/')
        return must_strdup(path);
    return readlink(link, folder, sizeof(folder) - 1) > 0 ? must_format("%s/%s", folder, path)
                                                          : NULL;
}

char *python_source_read(pid_t pid, const char *path)
{
    /* Once the process has gone, so has its root, and it must not pick a file of the host's. */
    pid_t thread = text_ends_with(path, ".py") ? process_find_live_thread(pid) : 0;
    if (thread == 0)
        return NULL;

    AUTO_FREE char *absolute = absolute_path(thread, path);
    AUTO_CLOSE int root = maps_open_root(thread);
    AUTO_CLOSE int fd = absolute ? open_regular_in_root(root, absolute) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || status.st_size == 0 || status.st_size > LARGEST_SOURCE)
        return NULL;

    char *text = must_calloc((size_t)status.st_size + 1, 1);
    if (read(fd, text, (size_t)status.st_size) > 0)
        return text;
    free(text);
    return NULL;
}
