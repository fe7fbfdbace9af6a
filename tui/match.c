#include "tui/match.h"

#include "tui/flame.h"
#include "tui/prefetch.h"
#include "tui/wording.h"

#include <stdio.h>
#include <string.h>

enum { UNTRIED, ABSENT, PRESENT };

struct matcher matcher_create(const struct view *view, const char *text)
{
    return (struct matcher){view, text, must_calloc(view->index.functions.list.count, 1)};
}

void matcher_free(struct matcher *matcher)
{
    free(matcher->verdicts);
}

static bool is_in(const struct matcher *matcher, const char *text)
{
    return text && strcasestr(text, matcher->text);
}

static bool is_in_function(struct matcher *matcher, uint32_t number)
{
    const struct function *function = &matcher->view->index.functions.list.items[number];

    if (matcher->verdicts[number] == UNTRIED)
        matcher->verdicts[number] = is_in(matcher, function->words) ? PRESENT : ABSENT;
    return matcher->verdicts[number] == PRESENT;
}

static bool is_in_path(struct matcher *matcher, const struct call_path *path)
{
    for (size_t i = 0; i < path->length; i++) {
        if (matcher->verdicts[path->functions[i]] != ABSENT &&
            is_in_function(matcher, path->functions[i]))
            return true;
    }
    return false;
}

static bool is_in_pid(const struct matcher *matcher, pid_t pid)
{
    char digits[16];

    snprintf(digits, sizeof(digits), "%d", pid);
    return is_in(matcher, digits);
}

static bool is_in_worker(const struct matcher *matcher, const struct worker_picture *worker)
{
    return is_in_pid(matcher, worker->facts.pid) || is_in(matcher, worker->facts.command) ||
           is_in(matcher, word_state(worker).text);
}

static bool is_in_event(const struct matcher *matcher, const struct row *row)
{
    return is_in_pid(matcher, event_pid(row)) || is_in(matcher, word_event_kind(row)) ||
           is_in(matcher, event_text(row));
}

bool matcher_accepts(struct matcher *matcher, const struct row *row)
{
    if (matcher->text[0] == '\0')
        return true;
    switch (row->kind) {
    case ROW_FINDING:
        return is_in(matcher, row->finding->summary);
    case ROW_WORKER:
        return is_in_worker(matcher, row->worker);
    case ROW_ROLE:
        return is_in(matcher, row->role->name);
    case ROW_POOL:
        return is_in(matcher, row->worker->pools.items[row->pool].name) ||
               is_in(matcher, device_name(row->worker->pools.items[row->pool].device).text) ||
               is_in_pid(matcher, row->worker->facts.pid);
    case ROW_STACK:
        return is_in_path(matcher, row->stack.path);
    case ROW_BOX:
        return is_in_function(matcher, flame_function(matcher->view, row));
    case ROW_EVENT:
        return is_in_event(matcher, row);
    case ROW_TEXT:
        return is_in(matcher, row->label) || is_in(matcher, row->text);
    default:
        return is_in(matcher, row->text);
    }
}

void matcher_look_ahead(const row_list *rows, size_t index)
{
    enum { USUAL_PATH_BYTES = 256 };

    if (index + LOOK_AHEAD < rows->count && rows->items[index + LOOK_AHEAD].kind == ROW_STACK)
        prefetch(rows->items[index + LOOK_AHEAD].stack.path, USUAL_PATH_BYTES);
}

void filter_rows(struct view *view, size_t first, const char *text)
{
    if (text[0] == '\0')
        return;
    AUTO_MATCHER matcher = matcher_create(view, text);
    size_t kept = first;

    for (size_t i = first; i < view->rows.count; i++) {
        matcher_look_ahead(&view->rows, i);
        if (matcher_accepts(&matcher, &view->rows.items[i]))
            view->rows.items[kept++] = view->rows.items[i];
        else
            free(view->rows.items[i].text);
    }
    view->rows.count = kept;
}
