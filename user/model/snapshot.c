#include "user/model/snapshot.h"

struct worker_picture *worker_picture_retain(struct worker_picture *picture)
{
    atomic_fetch_add(&picture->references, 1);
    return picture;
}

void worker_picture_release(struct worker_picture *picture)
{
    if (!picture || atomic_fetch_sub(&picture->references, 1) > 1)
        return;
    vec_for_each (site, &picture->sites)
        stack_release(site->stack);
    vec_free(&picture->sites);
    vec_for_each (trend, &picture->pool_trends) {
        vec_free(&trend->held);
        vec_free(&trend->in_use);
    }
    vec_free(&picture->pool_trends);
    vec_free(&picture->pools);
    vec_free(&picture->history);
    worker_facts_free(&picture->facts);
    free(picture);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    vec_for_each (picture, &snapshot->workers)
        worker_picture_release(*picture);
    vec_free(&snapshot->workers);
    vec_for_each (role, &snapshot->roles) {
        free(role->name);
        vec_free(&role->history);
    }
    vec_free(&snapshot->roles);
    vec_free(&snapshot->history);
    findings_free(&snapshot->findings);
    blind_spots_free(&snapshot->blind_spots);
    events_free(&snapshot->events);
    hosts_free(&snapshot->hosts);
    vec_for_each (name, &snapshot->pool_names)
        free(*name);
    vec_free(&snapshot->pool_names);
    free(snapshot);
}
