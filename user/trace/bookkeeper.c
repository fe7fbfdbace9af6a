#include "user/trace/bookkeeper.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/trace/blocks.h"
#include "user/trace/ring_thread.h"

#include <errno.h>

static const double RECLAIM_SECONDS = 0.25;

struct bookkeeper {
    struct ring_thread thread;
    pthread_mutex_t lock;
    struct sites *sites;
    struct blocks blocks;
    struct live_spaces live;
    double next_reclaim;
};

static bool tend(void *argument)
{
    struct bookkeeper *bookkeeper = argument;

    LOCK_SCOPE(&bookkeeper->lock);
    sites_drain(bookkeeper->sites);
    if (clock_now() >= bookkeeper->next_reclaim) {
        bookkeeper->blocks.orphans += sites_reclaim(bookkeeper->sites, &bookkeeper->live);
        bookkeeper->next_reclaim = clock_now() + RECLAIM_SECONDS;
    }
    return blocks_tend(&bookkeeper->blocks, &bookkeeper->live);
}

struct bookkeeper *bookkeeper_create(const struct kernel *kernel, struct ledger_capacity capacity,
                                     struct error *error)
{
    struct bookkeeper *bookkeeper = must_calloc(1, sizeof(*bookkeeper));

    pthread_mutex_init(&bookkeeper->lock, NULL);
    blocks_init(&bookkeeper->blocks, kernel, capacity.blocks);
    bookkeeper->sites = sites_create(kernel, capacity.sites);
    if (bookkeeper->sites && ring_thread_start(&bookkeeper->thread, "mw-books",
                                               kernel->maps.new_sites, tend, bookkeeper))
        return bookkeeper;
    error_set_exhausted(error, "read the ledger", errno);
    bookkeeper_destroy(bookkeeper);
    return NULL;
}

void bookkeeper_destroy(struct bookkeeper *bookkeeper)
{
    if (!bookkeeper)
        return;
    ring_thread_stop(&bookkeeper->thread);
    sites_destroy(bookkeeper->sites);
    blocks_free(&bookkeeper->blocks);
    vec_free(&bookkeeper->live.spaces);
    free(bookkeeper);
}

void bookkeeper_read(struct bookkeeper *bookkeeper, live_site_list *sites)
{
    LOCK_SCOPE(&bookkeeper->lock);
    sites_read(bookkeeper->sites, sites);
}

void bookkeeper_finish_reading(struct bookkeeper *bookkeeper, live_site_list *sites,
                               struct live_spaces live)
{
    LOCK_SCOPE(&bookkeeper->lock);
    sites_release(bookkeeper->sites, sites);
    vec_free(&bookkeeper->live.spaces);
    bookkeeper->live = live;
}
