#include "tui/keys.h"

#include "tui/actions.h"
#include "tui/cursor.h"
#include "tui/flame.h"
#include "tui/navigation.h"
#include "tui/pages.h"
#include "tui/prompt.h"

#include <limits.h>

/* clang-format off */
const struct binding BINDINGS[] = {
    {{'?', INPUT_F1}, 0, go_to_aside, PAGE_HELP, "?", "Help", "Show this help"},
    {{'q', 'Q', INPUT_F10}, 0, act_quit, 0, "q", "Quit", "Stop watching, and print a summary"},
    {{INPUT_ENTER, '\r'}, CAN_WALK, open_selected, 0, "Enter", "Zoom", NULL},
    {{INPUT_ENTER, '\r'}, CAN_OPEN, open_selected, 0, "Enter", "Open",
     "Open a finding, worker or stack. In Flame: zoom, then open"},
    {{INPUT_ESCAPE, INPUT_BACKSPACE}, CAN_GO_BACK, go_back, 0, "Esc", "Back",
     "Go back; or end a search, a filter, a zoom or the cursor"},

    {{'\t'}, 0, go_to_next_tab, 1, "Tab, 1-7", NULL, "Change view; Shift-Tab goes the other way"},
    {{INPUT_BACK_TAB}, 0, go_to_next_tab, -1, NULL, NULL, NULL},
    {{'1'}, 0, go_to_tab, PAGE_OVERVIEW, NULL, NULL, NULL},
    {{'2'}, 0, go_to_tab, PAGE_WORKERS, NULL, NULL, NULL},
    {{'3'}, 0, go_to_tab, PAGE_POOLS, NULL, NULL, NULL},
    {{'4'}, 0, go_to_tab, PAGE_STACKS, NULL, NULL, NULL},
    {{'5'}, 0, go_to_tab, PAGE_FLAME, NULL, NULL, NULL},
    {{'6'}, 0, go_to_tab, PAGE_EVENTS, NULL, NULL, NULL},
    {{'7'}, HAS_OUTPUT, go_to_tab, PAGE_OUTPUT, NULL, NULL, NULL},

    {{INPUT_UP, 'k'}, 0, move_by_rows, -1, "Up Down k j", NULL,
     "Select, as a click or the wheel does; a second click opens"},
    {{INPUT_DOWN, 'j'}, 0, move_by_rows, 1, NULL, NULL, NULL},
    {{INPUT_WHEEL_UP}, 0, move_by_rows, -3, NULL, NULL, NULL},
    {{INPUT_WHEEL_DOWN}, 0, move_by_rows, 3, NULL, NULL, NULL},
    {{INPUT_PAGE_UP}, 0, move_by_pages, -1, "PgUp PgDn", NULL, "Move by a page"},
    {{INPUT_PAGE_DOWN}, 0, move_by_pages, 1, NULL, NULL, NULL},
    {{INPUT_HOME, 'g'}, 0, move_by_rows, -INT_MAX, "Home End g G", NULL, "Move to an end"},
    {{INPUT_END, 'G'}, 0, move_by_rows, INT_MAX, NULL, NULL, NULL},
    {{INPUT_LEFT, 'h'}, CAN_WALK, flame_step_aside, -1, NULL, NULL, NULL},
    {{INPUT_RIGHT, 'l'}, CAN_WALK, flame_step_aside, 1, NULL, NULL, NULL},
    {{INPUT_LEFT, 'h'}, HAS_TIME, cursor_step, -1, "Left Right h l", NULL,
     "Move the cursor through time. In Flame: walk sideways"},
    {{INPUT_RIGHT, 'l'}, HAS_TIME, cursor_step, 1, NULL, NULL, NULL},
    {{'['}, HAS_TIME, cursor_jump, -1, "[ ]", NULL, "Move the cursor to the event before or after"},
    {{']'}, HAS_TIME, cursor_jump, 1, NULL, NULL, NULL},

    {{'r'}, HAS_ROLES, act_group, 0, "r", "Roles", "Show workers by role, or as a tree"},
    {{'u'}, HAS_FRAMES, act_unfold, 0, "u", "Unfold",
     "Unfold or fold the frames of allocators and interpreters"},
    {{'/'}, CAN_SEARCH, prompt_open, PROMPT_SEARCH, "/", "Find",
     "Search; n and N go to the next match and the one before"},
    {{'n'}, CAN_SEARCH, search_on, 1, NULL, NULL, NULL},
    {{'N'}, CAN_SEARCH, search_on, -1, NULL, NULL, NULL},
    {{'f', '\\'}, CAN_FILTER, prompt_open, PROMPT_FILTER, "f", "Filter",
     "Show only the rows that match; a stack matches by any frame"},
    {{'s'}, CAN_SORT, act_sort, 0, "s", "Sort", "Sort by growth, size or count"},
    {{'m'}, IS_LIVE, act_mark, 0, "m", "Mark", "Mark now, and show only what changes; or unmark"},
    {{'p', ' '}, IS_LIVE, act_pause, 0, "p", "Pause", "Pause the screen while collection goes on"},
    {{'t'}, CAN_TRACE, act_trace, 0, "t", "Trace",
     "Trace the selected worker exactly, cost shown first; or stop"},
    {{'i'}, CAN_TRACE, act_inject, 0, "i", "Inject",
     "Load the sampling gate into every worker, after asking"},
    {{'w'}, CAN_SAVE, act_save, 0, "w", "Save", "Save what is shown as a JSON report"},
    {{'d'}, HAS_STACKS, act_choose_domain, 0, "d", "Domain", "Show the stacks of the next domain"},
    {{'a'}, HAS_SCOPE, act_choose_scope, 0, "a", "All/one",
     "Show the stacks of all workers, or of the selected one"},
    {{'b'}, HAS_SNAPSHOT, go_to_aside, PAGE_BLIND_SPOTS, "b", "Blind spots",
     "List what memwatch could not see"},
    {{INPUT_CTRL_L}, 0, act_redraw, 0, "Ctrl-L", NULL, "Draw the screen afresh"},
    {{0}, 0, NULL, 0, NULL, NULL, NULL},
};
/* clang-format on */

static void press(struct view *view, int key)
{
    unsigned abilities = page_abilities(view);

    for (const struct binding *binding = BINDINGS; key != 0 && binding->keys[0]; binding++) {
        for (size_t i = 0; i < ARRAY_SIZE(binding->keys); i++) {
            if (binding->keys[i] == key && (binding->needs & ~abilities) == 0) {
                binding->act(view, binding->amount);
                return;
            }
        }
    }
}

/* A row's number is as it was drawn, so it means nothing once the rows have changed. */
static void click_on(struct view *view, struct hotspot hotspot)
{
    bool is_selected = view_page(view)->selection.index == (size_t)hotspot.value;

    if (hotspot.kind == CLICK_KEY)
        press(view, (int)hotspot.value);
    else if (hotspot.kind == CLICK_TIME)
        cursor_place(view, hotspot.value);
    else if (hotspot.kind == CLICK_ORDER)
        act_sort_by(view, (enum order)hotspot.value);
    else if (is_selected && !view->rows_are_stale)
        press(view, INPUT_ENTER);
    else if (!view->rows_are_stale)
        view_select(view, (long)hotspot.value);
}

static void click(struct view *view, struct input input)
{
    vec_for_each (hotspot, &view->hotspots) {
        int column = input.column - hotspot->area.left;
        int line = input.line - hotspot->area.top;

        if (column >= 0 && column < hotspot->area.width && line >= 0 &&
            line < hotspot->area.height) {
            click_on(view, *hotspot);
            return;
        }
    }
}

void keys_handle(struct view *view, struct input input)
{
    if (input.key == INPUT_UNKNOWN)
        return;
    view_answer(view, NULL);
    if (view->prompt != PROMPT_NONE)
        prompt_handle(view, input.key);
    else if (input.key == INPUT_CLICK)
        click(view, input);
    else
        press(view, input.key);
}
