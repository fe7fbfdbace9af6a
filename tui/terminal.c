#include "tui/terminal.h"

#include "tui/mouse.h"
#include "tui/rescue.h"
#include "user/base/alloc.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Last, since it makes macros of common words. */
#include <term.h>

enum { ESCAPE_DELAY_MILLISECONDS = 25, DEFAULT = -1, RICH_PALETTE = 256, RICH_BLACK = 16 };

/* Text keeps the terminal's own background, in colours that can be read on light and dark. */
static const struct {
    attr_t attributes;
    short colour;
    short rich_colour; /* where there are 256; or 0 */
} LOOKS[STYLES] = {
    [STYLE_PLAIN] = {A_NORMAL, DEFAULT, 0},
    [STYLE_STRONG] = {A_BOLD, DEFAULT, 0},
    [STYLE_QUIET] = {A_DIM, DEFAULT, 0},
    [STYLE_ACCENT] = {A_NORMAL, COLOR_CYAN, 31},
    [STYLE_GOOD] = {A_NORMAL, COLOR_GREEN, 0},
    [STYLE_CAUTION] = {A_NORMAL, COLOR_YELLOW, 166},
    [STYLE_BAD] = {A_BOLD, COLOR_RED, 0},
    [STYLE_NOTABLE] = {A_NORMAL, COLOR_MAGENTA, 133},
    [STYLE_CHART] = {A_NORMAL, COLOR_CYAN, 67},
    [STYLE_HEADING] = {A_REVERSE, COLOR_GREEN, 108},
    [STYLE_SORTED_HEADING] = {A_REVERSE | A_BOLD, COLOR_GREEN, 150},
    [STYLE_SELECTED] = {A_REVERSE | A_BOLD, COLOR_CYAN, 80},
    [STYLE_BUTTON] = {A_REVERSE, COLOR_CYAN, 109},
    [STYLE_GOOD_BADGE] = {A_REVERSE | A_BOLD, COLOR_GREEN, 77},
    [STYLE_CAUTION_BADGE] = {A_REVERSE | A_BOLD, COLOR_YELLOW, 214},
    [STYLE_BAD_BADGE] = {A_REVERSE | A_BOLD, COLOR_RED, 203},
    [STYLE_MATCH] = {A_REVERSE | A_UNDERLINE, COLOR_MAGENTA, 177},
    [STYLE_FLAME] = {A_REVERSE, COLOR_YELLOW, 222},
    [STYLE_FLAME + 1] = {A_REVERSE, COLOR_RED, 209},
    [STYLE_FLAME + 2] = {A_REVERSE, COLOR_YELLOW, 215},
    [STYLE_FLAME + 3] = {A_REVERSE, COLOR_RED, 173},
};

static const struct {
    int code;
    int key;
} KEYS[] = {
    {KEY_UP, INPUT_UP},         {KEY_DOWN, INPUT_DOWN},
    {KEY_LEFT, INPUT_LEFT},     {KEY_RIGHT, INPUT_RIGHT},
    {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN},
    {KEY_HOME, INPUT_HOME},     {KEY_END, INPUT_END},
    {KEY_BTAB, INPUT_BACK_TAB}, {KEY_F(1), INPUT_F1},
    {KEY_F(10), INPUT_F10},     {KEY_ENTER, INPUT_ENTER},
    {'\b', INPUT_BACKSPACE},    {KEY_BACKSPACE, INPUT_BACKSPACE},
};

static SCREEN *screen;
static bool has_colour;

static void choose_colours(void)
{
    const char *no_colour = getenv("NO_COLOR");

    has_colour = !(no_colour && *no_colour) && has_colors() && start_color() != ERR &&
                 use_default_colors() != ERR;
    for (int style = 1; has_colour && style < STYLES; style++) {
        bool is_bar = LOOKS[style].attributes & A_REVERSE;

        if (COLORS >= RICH_PALETTE && LOOKS[style].rich_colour)
            init_extended_pair(style, LOOKS[style].rich_colour, is_bar ? RICH_BLACK : DEFAULT);
        else
            init_extended_pair(style, LOOKS[style].colour, DEFAULT);
    }
}

/* After Ctrl-S, the next write would block. ncurses restores the setting at the end. */
static void disable_flow_control(void)
{
    struct termios settings;

    if (tcgetattr(STDOUT_FILENO, &settings) != 0)
        return;
    settings.c_iflag &= ~(tcflag_t)IXON;
    tcsetattr(STDOUT_FILENO, TCSANOW, &settings);
    def_prog_mode();
}

static void arm_rescue(const struct termios *settings, bool reports_mouse)
{
    const char *mouse_off = reports_mouse ? "\033[?1006;1000l" : NULL;
    const char *steps[] = {mouse_off, exit_attribute_mode, cursor_normal, keypad_local,
                           exit_ca_mode};

    rescue_arm(settings, steps, ARRAY_SIZE(steps));
}

bool terminal_is_capable(void)
{
    int trouble;

    if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &trouble) != OK)
        return false;
    bool can_move = cursor_address;
    del_curterm(cur_term);
    return can_move;
}

bool terminal_open(void)
{
    struct termios settings;

    if (!terminal_is_capable() || tcgetattr(STDOUT_FILENO, &settings) != 0)
        return false;
    setlocale(LC_CTYPE, "");
    screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return false;
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    arm_rescue(&settings, mouse_enable());
    nodelay(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MILLISECONDS);
    disable_flow_control();
    choose_colours();
    return true;
}

void terminal_close(void)
{
    endwin();
    rescue_disarm();
    delscreen(screen);
    screen = NULL;
}

/* The size is asked for each time, since no signal tells of a change during Ctrl-Z. */
struct area terminal_prepare(struct canvas *canvas)
{
    struct winsize size = {0};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    if (is_term_resized(size.ws_row, size.ws_col))
        resize_term(size.ws_row, size.ws_col);
    canvas->is_ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
    return canvas_reset(canvas, COLS, LINES);
}

void terminal_show(const struct canvas *canvas)
{
    AUTO_FREE cchar_t *text = must_calloc((size_t)canvas->width + 1, sizeof(*text));

    for (int line = 0; line < canvas->height; line++) {
        int count = 0;

        for (int column = 0; column < canvas->width; column++) {
            const struct cell *cell = canvas_cell(canvas, column, line);
            wchar_t characters[] = {(wchar_t)cell->character, (wchar_t)cell->accent, 0};

            if (cell->character)
                setcchar(&text[count++], characters, LOOKS[cell->style].attributes,
                         (short)(has_colour ? cell->style : 0), NULL);
        }
        mvadd_wchnstr(line, 0, text, count);
    }
    refresh();
}

void terminal_forget(void)
{
    clearok(curscr, true);
}

bool terminal_read(struct input *input)
{
    int code = getch();

    if (mouse_read(code, input))
        return true;
    *input = (struct input){.key = code < KEY_MIN ? code : INPUT_UNKNOWN};
    for (size_t i = 0; i < ARRAY_SIZE(KEYS); i++) {
        if (KEYS[i].code == code)
            input->key = KEYS[i].key;
    }
    return code != ERR;
}
