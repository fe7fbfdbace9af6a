#include "tui/paint.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { DEFAULT_COLOUR = -1 };

static const struct {
    attr_t attributes;
    short colour;
} STYLES[] = {
    [STYLE_PLAIN] = {A_NORMAL, DEFAULT_COLOUR},        [STYLE_TITLE] = {A_BOLD, DEFAULT_COLOUR},
    [STYLE_HEADING] = {A_REVERSE, COLOR_GREEN},        [STYLE_SELECTED] = {A_REVERSE, COLOR_CYAN},
    [STYLE_SELECTED_UNFOCUSED] = {A_BOLD, COLOR_CYAN}, [STYLE_QUIET] = {A_DIM, DEFAULT_COLOUR},
    [STYLE_NOTABLE] = {A_NORMAL, COLOR_MAGENTA},       [STYLE_WARNING] = {A_BOLD, COLOR_RED},
};

void paint_init(void)
{
    const char *no_colour = getenv("NO_COLOR");

    if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return;
    for (size_t style = 1; style < sizeof(STYLES) / sizeof(STYLES[0]); style++)
        init_pair((short)style, STYLES[style].colour, DEFAULT_COLOUR);
}

/* Returns the columns used. What the locale can't show becomes "?". */
static int paint_text(const char *text, int columns)
{
    mbstate_t state = {0};
    int used = 0;

    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        wchar_t character;

        length = mbrtowc(&character, text, left, &state);
        if (length > left || wcwidth(character) < 0) {
            state = (mbstate_t){0};
            character = L'?';
            length = 1;
        }
        if (used + wcwidth(character) > columns)
            break;
        addnwstr(&character, 1);
        used += wcwidth(character);
    }
    return used;
}

void paint_line(int line, enum style style, const char *text)
{
    attr_set(STYLES[style].attributes, COLOR_PAIRS > 0 ? (short)style : 0, NULL);
    move(line, 0);
    for (int column = paint_text(text, COLS); column < COLS; column++)
        addch(' ');
    attr_set(A_NORMAL, 0, NULL);
}
