#include "tui/dashboard.h"

#include "tui/keys.h"
#include "tui/paint.h"
#include "tui/panes.h"
#include "user/model/describe.h"
#include "user/model/describe_pools.h"

#include <curses.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MILLISECONDS = 25 };

struct dashboard {
    SCREEN *screen;
    struct view view;
    struct screen_layout layout; /* as last drawn */
    size_t first_rows[PANES];
    char *notice;
};

static void draw_title(const struct snapshot *snapshot, int line)
{
    AUTO_FREE char *totals = snapshot ? describe_totals(snapshot) : must_strdup("is starting");
    AUTO_FREE char *title = must_format("memwatch %s", totals);

    paint_line(line, STYLE_TITLE, title);
}

/* A grave one gets its whole sentence; the rest are named, and spelt out on quitting. */
static void draw_blind_spots(const struct snapshot *snapshot, int line)
{
    blind_spot_list spots = describe_blind_spots(snapshot);
    bool is_grave = spots.count > 0 && blind_kind_is_grave(spots.items[0].kind);
    AUTO_FREE char *text = is_grave ? blind_spot_summary(&spots.items[0])
                                    : must_strdup(spots.count > 0 ? "Blind spots:" : "");

    for (size_t i = is_grave; i < spots.count; i++) {
        AUTO_FREE char *earlier = text;
        text = must_format("%s %s", earlier, blind_kind_name(spots.items[i].kind));
    }
    paint_line(line, is_grave ? STYLE_WARNING : STYLE_QUIET, text);
    blind_spots_free(&spots);
}

static void draw(struct dashboard *dashboard)
{
    const struct snapshot *snapshot = dashboard->view.snapshot;
    const struct worker_picture *worker = view_worker(&dashboard->view);
    line_list memory = worker ? describe_memory(snapshot, worker) : (line_list){0};
    struct screen_layout layout =
        layout_screen(LINES, view_row_count(&dashboard->view, PANE_WORKERS), memory.count);
    AUTO_FREE char *keys = keys_describe();

    dashboard->layout = layout;
    erase();
    for (size_t i = 0; i < memory.count && (int)i < layout.memory.height; i++)
        paint_line(layout.memory.top + (int)i, STYLE_NOTABLE, memory.items[i]);
    line_list_free(&memory);
    if (layout.title.height > 0)
        draw_title(snapshot, layout.title.top);
    if (layout.notice.height > 0 && dashboard->notice)
        paint_line(layout.notice.top, snapshot ? STYLE_WARNING : STYLE_PLAIN, dashboard->notice);
    else if (layout.notice.height > 0 && snapshot)
        draw_blind_spots(snapshot, layout.notice.top);
    for (enum pane pane = 0; pane < PANES; pane++)
        pane_draw(&dashboard->view, pane, layout.panes[pane], &dashboard->first_rows[pane]);
    if (layout.keys.height > 0)
        paint_line(layout.keys.top, STYLE_QUIET, keys);
    refresh();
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

struct dashboard *dashboard_open(void)
{
    if (!isatty(STDOUT_FILENO))
        return NULL;
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return NULL;

    struct dashboard *dashboard = must_calloc(1, sizeof(*dashboard));
    dashboard->screen = screen;
    if (!tigetstr("cup")) { /* it can't move the cursor */
        dashboard_close(dashboard);
        return NULL;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MILLISECONDS);
    disable_flow_control();
    paint_init();
    draw(dashboard);
    return dashboard;
}

void dashboard_close(struct dashboard *dashboard)
{
    if (!dashboard)
        return;
    endwin();
    delscreen(dashboard->screen);
    free(dashboard->notice);
    free(dashboard);
}

void dashboard_show(struct dashboard *dashboard, const struct snapshot *snapshot)
{
    dashboard->view.snapshot = snapshot;
    draw(dashboard);
}

void dashboard_set_notice(struct dashboard *dashboard, const char *text)
{
    free(dashboard->notice);
    dashboard->notice = must_strdup(text);
    draw(dashboard);
}

bool dashboard_read_keys(struct dashboard *dashboard)
{
    for (int key; (key = getch()) != ERR;) {
        if (!keys_handle(&dashboard->view, &dashboard->layout, key))
            return false;
    }
    draw(dashboard);
    return true;
}

void dashboard_resize(struct dashboard *dashboard)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        resizeterm(size.ws_row, size.ws_col);
    clearok(curscr, true);
    draw(dashboard);
}
