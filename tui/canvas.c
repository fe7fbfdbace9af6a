#include "tui/canvas.h"

#include "user/base/alloc.h"
#include "user/base/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

/* The dashboard's own symbols, each above what stands for it in ASCII. */
static const wchar_t SYMBOLS[] = L"─│├└┤┌┐┘▁▂▃▄▅▆▇█░■…·›▸▾▲";
static const char STAND_INS[] = "-||`|+++__..-==#.#.|>>v^";
_Static_assert(ARRAY_SIZE(SYMBOLS) == ARRAY_SIZE(STAND_INS), "one stand-in for each symbol");

struct glyph {
    uint32_t character;
    int width;
};

/* `*text` is valid UTF-8, and is moved on. What the terminal can't show becomes "?". */
static struct glyph next_glyph(const struct canvas *canvas, const char **text)
{
    uint32_t character;

    *text += text_decode_utf8((const unsigned char *)*text, &character);
    if (character < 0x80)
        return (struct glyph){character, 1};

    int width = canvas->is_ascii ? -1 : wcwidth((wchar_t)character);
    if (width >= 0)
        return (struct glyph){character, width};
    const wchar_t *symbol = wcschr(SYMBOLS, (wchar_t)character);
    return (struct glyph){symbol ? STAND_INS[symbol - SYMBOLS] : '?', 1};
}

struct area canvas_reset(struct canvas *canvas, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;

    canvas->width = width;
    canvas->height = height;
    canvas->cells = must_realloc(canvas->cells, count + 1, sizeof(struct cell));
    for (size_t i = 0; i < count; i++)
        canvas->cells[i] = (struct cell){.character = ' '};
    return (struct area){canvas, 0, 0, width, height};
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    *canvas = (struct canvas){0};
}

struct cell *canvas_cell(const struct canvas *canvas, int column, int line)
{
    return &canvas->cells[line * canvas->width + column];
}

/* Returns the end of as much of `text` as fits in `*columns`, and leaves there what that takes. */
static const char *fit(const struct canvas *canvas, const char *text, int *columns)
{
    int used = 0;

    for (const char *next = text; *text; text = next) {
        int width = next_glyph(canvas, &next).width;

        if (used + width > *columns)
            break;
        used += width;
    }
    *columns = used;
    return text;
}

int canvas_measure(const struct canvas *canvas, const char *text)
{
    AUTO_FREE char *safe = text_to_printable(text);
    int columns = INT_MAX / 2;

    fit(canvas, safe, &columns);
    return columns;
}

struct area area_take_top(struct area *area, int lines)
{
    struct area piece = *area;

    piece.height = MAX(MIN(lines, area->height), 0);
    area->top += piece.height;
    area->height -= piece.height;
    return piece;
}

struct area area_take_left(struct area *area, int columns)
{
    struct area piece = *area;

    piece.width = MAX(MIN(columns, area->width), 0);
    area->left += piece.width;
    area->width -= piece.width;
    return piece;
}

struct area area_take_bottom(struct area *area, int lines)
{
    struct area piece = *area;

    *area = area_take_top(&piece, piece.height - lines);
    return piece;
}

struct area area_take_right(struct area *area, int columns)
{
    struct area piece = *area;

    *area = area_take_left(&piece, piece.width - columns);
    return piece;
}

struct area area_line(struct area area, int line)
{
    area_take_top(&area, line);
    return area_take_top(&area, line >= 0);
}

/* Half of a wide character can't stay when the other half is overwritten. */
static void place(struct area *line, enum style style, struct glyph glyph)
{
    struct cell *cell = canvas_cell(line->canvas, line->left, line->top);

    if (glyph.width == 0) {
        if (line->left > 0)
            cell[cell[-1].character ? -1 : -2].accent = glyph.character;
        return;
    }
    if (cell->character == 0)
        cell[-1].character = ' ';
    if (line->left + glyph.width < line->canvas->width && cell[glyph.width].character == 0)
        cell[glyph.width].character = ' ';
    for (int i = 0; i < glyph.width; i++)
        cell[i] = (struct cell){.character = i == 0 ? glyph.character : 0, .style = style};
    area_take_left(line, glyph.width);
}

static void place_all(struct area *line, enum style style, const char *text, const char *end)
{
    while (text < end)
        place(line, style, next_glyph(line->canvas, &text));
}

void area_fill(struct area area, enum style style, const char *character)
{
    struct glyph glyph = next_glyph(area.canvas, &character);

    while (area.height > 0) {
        for (struct area line = area_take_top(&area, 1); line.width > 0;)
            place(&line, style, glyph);
    }
}

void area_restyle(struct area area, enum style style)
{
    for (int line = 0; line < area.height; line++) {
        for (int column = 0; column < area.width; column++)
            canvas_cell(area.canvas, area.left + column, area.top + line)->style = style;
    }
}

void put(struct area *line, enum style style, const char *text)
{
    static const char ELLIPSIS[] = "…";

    if (line->width == 0 || line->height == 0)
        return;
    AUTO_FREE char *safe = text_to_printable(text);
    int columns = line->width;
    const char *end = fit(line->canvas, safe, &columns);

    if (*end == '\0') {
        place_all(line, style, safe, end);
        return;
    }
    columns = line->width - 1;
    place_all(line, style, safe, fit(line->canvas, safe, &columns));
    place_all(line, style, ELLIPSIS, ELLIPSIS + strlen(ELLIPSIS));
    area_take_left(line, line->width);
}

void put_format(struct area *line, enum style style, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    put(line, style, must_exist(text));
}

void put_right(struct area *line, enum style style, const char *text)
{
    struct area piece = area_take_right(line, canvas_measure(line->canvas, text));

    put(&piece, style, text);
}

static const char *line_break(const struct canvas *canvas, const char *text, int columns)
{
    const char *end = fit(canvas, text, &columns);
    const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;

    return space && space > text ? space : end;
}

int put_wrapped(struct area area, enum style style, const char *text)
{
    AUTO_FREE char *safe = text_to_printable(text);
    int lines = 0;

    if (area.width < 2) /* a wide character would never fit */
        return 0;
    for (const char *next = safe; *next; next += strspn(next, " "), lines++) {
        const char *end = line_break(area.canvas, next, area.width);
        struct area line = area_line(area, lines);

        if (lines == area.height - 1)
            put(&line, style, next);
        else if (lines < area.height)
            place_all(&line, style, next, end);
        next = end;
    }
    return lines;
}
