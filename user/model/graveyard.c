#include "user/model/graveyard.h"

#include <signal.h>
#include <sys/param.h>

bool picture_was_killed(const struct worker_picture *picture)
{
    return picture->facts.exit.reason != EXITED && picture->facts.exit.code == SIGKILL;
}

void graveyard_add(struct graveyard *graveyard, struct worker_picture *picture)
{
    vec_push(&graveyard->pictures, worker_picture_retain(picture));
    graveyard->sites += picture->sites.count;
}

static int64_t size_of(const struct worker_picture *picture)
{
    return tracing_is_continuous(&picture->facts.tracing) ? picture->heap_bytes
                                                          : MAX(picture->split.total, 0);
}

static int compare_by_interest(const void *left, const void *right)
{
    const struct worker_picture *a = *(struct worker_picture *const *)left;
    const struct worker_picture *b = *(struct worker_picture *const *)right;

    if (picture_was_killed(a) != picture_was_killed(b))
        return picture_was_killed(b) - picture_was_killed(a);
    return size_of(a) != size_of(b) ? COMPARE(size_of(b), size_of(a))
                                    : COMPARE(b->facts.id, a->facts.id);
}

static bool holds_too_much(const struct graveyard *graveyard)
{
    return graveyard->pictures.count > MOST_EXITED_WORKERS ||
           (graveyard->pictures.count > FEWEST_EXITED_WORKERS &&
            graveyard->sites > MOST_EXITED_SITES);
}

void graveyard_trim(struct graveyard *graveyard)
{
    if (holds_too_much(graveyard))
        vec_sort(&graveyard->pictures, compare_by_interest);
    while (holds_too_much(graveyard)) {
        struct worker_picture *picture = graveyard->pictures.items[--graveyard->pictures.count];

        blind_spots_add(&graveyard->forgotten_spots, BLIND_WORKERS_FORGOTTEN, 1, NULL);
        vec_for_each (spot, &picture->facts.blind_spots)
            blind_spots_add(&graveyard->forgotten_spots, spot->kind, spot->count, NULL);
        graveyard->sites -= picture->sites.count;
        worker_picture_release(picture);
    }
}

void graveyard_free(struct graveyard *graveyard)
{
    vec_for_each (picture, &graveyard->pictures)
        worker_picture_release(*picture);
    vec_free(&graveyard->pictures);
    blind_spots_free(&graveyard->forgotten_spots);
}
