/*
 * A screenful of cells in memory. All drawing goes here, so that it is tested without a terminal,
 * and so that there is one place where text is made safe, measured and clipped.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_QUIET,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_CAUTION,
    STYLE_BAD,
    STYLE_NOTABLE,
    STYLE_CHART,
    STYLE_HEADING,
    STYLE_SORTED_HEADING,
    STYLE_SELECTED,
    STYLE_BUTTON,
    STYLE_GOOD_BADGE,
    STYLE_CAUTION_BADGE,
    STYLE_BAD_BADGE,
    STYLE_MATCH,
    STYLE_FLAME,
    STYLE_LAST_FLAME = STYLE_FLAME + 3,
    STYLES,
};

struct cell {
    uint32_t character; /* 0 in the second half of a wide one */
    uint32_t accent;    /* a combining character, or 0 */
    enum style style;
};

struct canvas {
    int width;
    int height;
    bool is_ascii;
    struct cell *cells;
};

/* A part of a canvas. Nothing is drawn outside it, and it may be empty. */
struct area {
    struct canvas *canvas;
    int left;
    int top;
    int width;
    int height;
};

/* Makes it blank and of this size, and returns the whole of it. */
struct area canvas_reset(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);
struct cell *canvas_cell(const struct canvas *canvas, int column, int line);

/* The columns that put() would need. */
int canvas_measure(const struct canvas *canvas, const char *text);

struct area area_line(struct area area, int line);

/* Each cuts a piece off `area`, as much as there is, and returns that piece. */
struct area area_take_top(struct area *area, int lines);
struct area area_take_bottom(struct area *area, int lines);
struct area area_take_left(struct area *area, int columns);
struct area area_take_right(struct area *area, int columns);

void area_fill(struct area area, enum style style, const char *character);
void area_restyle(struct area area, enum style style);

/* Writes any bytes on the first line, cut to fit, and takes the columns used off `line`. */
void put(struct area *line, enum style style, const char *text);
void put_format(struct area *line, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, but from the right. */
void put_right(struct area *line, enum style style, const char *text);

/* Breaks lines between words. Returns the lines needed, even if `area` has fewer. */
int put_wrapped(struct area area, enum style style, const char *text);
