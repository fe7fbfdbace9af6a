#include "tui/findings.h"

uint64_t finding_id(const struct finding *finding)
{
    struct path_key key = {.stack_key = finding->stack ? finding->stack->key : 0};

    if (finding->has_place)
        key.place = finding->place;
    return row_id(row_id(path_key_id(key), finding->role),
                  finding->kind + (uint64_t)finding->host * FINDING_KINDS);
}

const struct finding *finding_by_id(const struct view *view, uint64_t id)
{
    vec_for_each (finding, &view->shown->snapshot->findings) {
        if (finding_id(finding) == id)
            return finding;
    }
    return NULL;
}

const struct worker_picture *finding_worker(const struct view *view, const struct finding *finding,
                                            size_t index)
{
    if (index >= finding->pids.count)
        return NULL;
    return digest_worker_by_pid(view->shown, finding->host, finding->pids.items[index], INFINITY);
}

enum style finding_style(const struct finding *finding)
{
    return finding->is_over || finding->confidence == CONFIDENCE_LOW ? STYLE_CAUTION_BADGE
                                                                     : STYLE_BAD_BADGE;
}
