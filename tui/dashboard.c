#include "tui/dashboard.h"

#include "tui/keys.h"
#include "tui/screen.h"
#include "tui/terminal.h"

struct dashboard {
    struct view *view;
    struct canvas canvas;
    bool is_behind; /* a newer snapshot is ready than the one drawn */
};

static void draw(struct dashboard *dashboard)
{
    if (dashboard->view->wants_redraw)
        terminal_forget();
    dashboard->view->wants_redraw = dashboard->is_behind = false;
    screen_draw(dashboard->view, terminal_prepare(&dashboard->canvas));
    terminal_show(&dashboard->canvas);
}

bool dashboard_is_possible(void)
{
    return terminal_is_capable();
}

struct dashboard *dashboard_open(struct dashboard_hooks hooks)
{
    if (!terminal_open())
        return NULL;
    struct dashboard *dashboard = must_calloc(1, sizeof(*dashboard));

    dashboard->view = view_create(hooks);
    draw(dashboard);
    return dashboard;
}

void dashboard_close(struct dashboard *dashboard)
{
    if (!dashboard)
        return;
    terminal_close();
    view_destroy(dashboard->view);
    canvas_free(&dashboard->canvas);
    free(dashboard);
}

void dashboard_show(struct dashboard *dashboard, struct snapshot *snapshot)
{
    view_offer(dashboard->view, snapshot);
}

bool dashboard_has_work(const struct dashboard *dashboard)
{
    return dashboard && (dashboard->is_behind || view_has_work(dashboard->view));
}

/* Drawing is a step of its own, so that a key need not wait for both. */
void dashboard_work(struct dashboard *dashboard)
{
    if (dashboard->is_behind)
        draw(dashboard);
    else
        dashboard->is_behind = view_work(dashboard->view);
}

void dashboard_set_notice(struct dashboard *dashboard, const char *text)
{
    free(dashboard->view->notice);
    dashboard->view->notice = must_strdup(text);
    draw(dashboard);
}

void dashboard_saved(struct dashboard *dashboard, const char *outcome)
{
    digest_release(dashboard->view->saving);
    dashboard->view->saving = NULL;
    view_answer(dashboard->view, must_strdup(outcome));
    draw(dashboard);
}

bool dashboard_read_keys(struct dashboard *dashboard)
{
    for (struct input input; !dashboard->view->wants_to_quit && terminal_read(&input);)
        keys_handle(dashboard->view, input);
    if (dashboard->view->wants_to_quit)
        return false;
    draw(dashboard);
    return true;
}

void dashboard_resize(struct dashboard *dashboard)
{
    dashboard->view->wants_redraw = true;
    draw(dashboard);
}
