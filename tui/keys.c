#include "tui/keys.h"

#include <curses.h>
#include <limits.h>
#include <sys/param.h>

enum action { MOVE_ROWS, MOVE_PAGES, MOVE_FOCUS, QUIT };

static const struct binding {
    int keys[3];
    enum action action;
    int amount;
    const char *help; /* NULL where another row's covers it */
} BINDINGS[] = {
    {{'q', 'Q', KEY_F(10)}, QUIT, 0, "q quit"},
    {{KEY_UP, 'k'}, MOVE_ROWS, -1, "Up/Down select"},
    {{KEY_DOWN, 'j'}, MOVE_ROWS, 1, NULL},
    {{'\t', KEY_RIGHT, 'l'}, MOVE_FOCUS, 1, "Tab next pane"},
    {{KEY_BTAB, KEY_LEFT, 'h'}, MOVE_FOCUS, PANES - 1, NULL},
    {{KEY_PPAGE}, MOVE_PAGES, -1, "PgUp/PgDn page"},
    {{KEY_NPAGE}, MOVE_PAGES, 1, NULL},
    {{KEY_HOME, 'g'}, MOVE_ROWS, -INT_MAX, "Home/End first/last"},
    {{KEY_END, 'G'}, MOVE_ROWS, INT_MAX, NULL},
};

static const struct binding *find_binding(int key)
{
    for (size_t i = 0; key != 0 && i < ARRAY_SIZE(BINDINGS); i++) {
        for (size_t j = 0; j < ARRAY_SIZE(BINDINGS[i].keys); j++) {
            if (BINDINGS[i].keys[j] == key)
                return &BINDINGS[i];
        }
    }
    return NULL;
}

static void move_focus(struct view *view, const struct screen_layout *layout, int steps)
{
    do
        view->focus = (view->focus + steps) % PANES;
    while (view->focus != PANE_WORKERS && layout->panes[view->focus].height == 0);
}

bool keys_handle(struct view *view, const struct screen_layout *layout, int key)
{
    const struct binding *binding = find_binding(key);
    if (!binding)
        return true;

    if (binding->action == MOVE_ROWS)
        view_move(view, binding->amount);
    else if (binding->action == MOVE_PAGES)
        view_move(view, (long)binding->amount * MAX(layout->panes[view->focus].height - 1, 1));
    else if (binding->action == MOVE_FOCUS)
        move_focus(view, layout, binding->amount);
    return binding->action != QUIT;
}

char *keys_describe(void)
{
    char *bar = must_strdup("");

    for (size_t i = 0; i < ARRAY_SIZE(BINDINGS); i++) {
        if (BINDINGS[i].help) {
            AUTO_FREE char *earlier = bar;
            bar = must_format("%s %s  ", earlier, BINDINGS[i].help);
        }
    }
    return bar;
}
