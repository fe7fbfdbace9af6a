#include "user/runtime/code.h"

#include "user/runtime/line_tables.h"
#include "user/runtime/python_source.h"

#include <string.h>

enum { LONGEST_UTF8 = 4, LAST_CHARACTER = 0x10ffff, REPLACEMENT_CHARACTER = 0xfffd };

void managed_code_append(struct managed_code *code, enum code_part part, unsigned width,
                         const void *bytes, size_t size)
{
    struct code_text *text = &code->parts[part];

    if (size == 0 || text->size + size > LONGEST_LINE_TABLE)
        return;
    text->bytes = must_realloc(text->bytes, text->size + size, 1);
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->width = width;
}

static char *put_utf8(char *out, uint32_t character)
{
    static const uint8_t LEADS[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = (character > 0x7f) + (character > 0x7ff) + (character > 0xffff);

    *out++ = (char)(LEADS[more] | character >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return out;
}

/* NULL if it is empty. It may be invalid, like any text from a target. */
static char *to_utf8(const struct code_text *text)
{
    if (text->size == 0 || text->width > sizeof(uint32_t))
        return NULL;
    if (text->width == 0)
        return must_exist(strndup((const char *)text->bytes, text->size));

    char *utf8 = must_calloc(text->size + 1, LONGEST_UTF8);
    char *out = utf8;
    for (size_t offset = 0; offset + text->width <= text->size; offset += text->width) {
        uint32_t character = 0;

        memcpy(&character, text->bytes + offset, text->width);
        out = put_utf8(out, character <= LAST_CHARACTER ? character : REPLACEMENT_CHARACTER);
    }
    return utf8;
}

/* A generated class is numbered in the order of events, which differs from worker to worker. */
static void drop_serial_number(char *class)
{
    static const char LAMBDA[] = "$$Lambda";
    char *lambda = strstr(class, LAMBDA);
    char *address = strstr(class, "+0x");

    if (lambda)
        lambda[strlen(LAMBDA)] = '\0';
    else if (address)
        *address = '\0';
}

static char *qualified_name(const struct managed_code *code)
{
    AUTO_FREE char *name = to_utf8(&code->parts[PART_NAME]);
    AUTO_FREE char *class = to_utf8(&code->parts[PART_CLASS]);

    if (!name || !class)
        return must_strdup(name);
    drop_serial_number(class);
    for (char *slash = class; (slash = strchr(slash, '/'));)
        *slash = '.';
    return must_format("%s.%s", class, name);
}

void managed_code_qualify(struct managed_code *code, pid_t pid)
{
    if (code->format >= CODE_PYTHON_3_11)
        return;
    struct code_text *part = &code->parts[PART_NAME];
    AUTO_FREE char *name = to_utf8(part);
    AUTO_FREE char *file = to_utf8(&code->parts[PART_FILE]);
    /* Modules, lambdas and comprehensions have names in brackets, and no definition to look for. */
    AUTO_FREE char *text = name && *name != '<' && file ? python_source_read(pid, file) : NULL;
    char *qualified = text ? python_source_qualify(text, name, code->first_line) : NULL;

    if (qualified) {
        free(part->bytes);
        *part = (struct code_text){(uint8_t *)qualified, strlen(qualified), 0};
    }
}

struct frame *managed_code_frame(const struct managed_code *code, uint32_t position)
{
    const struct code_text *lines = &code->parts[PART_LINES];
    struct line_table table = {code->format, code->first_line, lines->bytes, lines->size};
    AUTO_FREE char *function = qualified_name(code);
    AUTO_FREE char *file = to_utf8(&code->parts[PART_FILE]);

    return frame_create(&(struct frame){
        .function = function,
        .file = file,
        .line = file ? line_table_find(&table, position) : 0,
        .language = code->format >= CODE_HOTSPOT_11 ? LANGUAGE_JVM : LANGUAGE_PYTHON,
    });
}

void managed_code_free(struct managed_code *code)
{
    for (size_t part = 0; part < CODE_PARTS; part++)
        free(code->parts[part].bytes);
}
