/* Puts lines of text on the screen. */
#pragma once

enum style {
    STYLE_PLAIN,
    STYLE_TITLE,
    STYLE_HEADING,
    STYLE_SELECTED,
    STYLE_SELECTED_UNFOCUSED,
    STYLE_QUIET,
    STYLE_NOTABLE,
    STYLE_WARNING,
};

/* Call once the screen is open. */
void paint_init(void);

/* Fills one whole line with UTF-8 text that has no control characters, cut to fit. */
void paint_line(int line, enum style style, const char *text);
