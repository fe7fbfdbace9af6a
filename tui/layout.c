#include "tui/layout.h"

#include <sys/param.h>

enum {
    SMALLEST_PANE = 2,
    LINES_FOR_NOTICE = 8,
    LINES_FOR_KEYS = 6,
    LINES_FOR_FRAMES = 7, /* of those left after the workers */
};

static struct band take(int *next, int height)
{
    struct band band = {*next, height};

    *next += height;
    return band;
}

struct screen_layout layout_screen(int lines, size_t worker_count, size_t memory_lines)
{
    struct screen_layout layout;
    int key_lines = lines >= LINES_FOR_KEYS;
    int next = 0;

    layout.title = take(&next, lines > SMALLEST_PANE);
    layout.notice = take(&next, lines >= LINES_FOR_NOTICE);

    int room = MAX(lines - next - key_lines, 0);
    int wanted = (int)MIN(worker_count + 1, (size_t)room / 3);
    layout.panes[PANE_WORKERS] = take(&next, MIN(MAX(wanted, SMALLEST_PANE), room));

    room -= layout.panes[PANE_WORKERS].height;
    layout.memory = take(&next, (int)MIN(memory_lines, (size_t)room / 3));
    room -= layout.memory.height;
    int frames = room >= LINES_FOR_FRAMES ? room * 3 / 5 : 0;
    layout.panes[PANE_STACKS] = take(&next, room - frames);
    layout.panes[PANE_FRAMES] = take(&next, frames);
    layout.keys = take(&next, key_lines);
    return layout;
}
