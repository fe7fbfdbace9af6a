#include "user/trace/bookkeeper.h"

#include "user/base/clock.h"
#include "user/base/thread.h"
#include "user/trace/blocks.h"

#include <errno.h>
#include <poll.h>

enum { TICK_MILLISECONDS = 100, BUSY_TICK_MILLISECONDS = 1 };

static const double RECLAIM_SECONDS = 0.25;

struct bookkeeper {
    const struct kernel *kernel;
    pthread_t thread;
    bool is_running;
    int stop_doorbell;

    pthread_mutex_t lock;
    struct sites *sites;
    struct blocks blocks;
    struct live_spaces live;
    double next_reclaim;
};

/* True if there is more to do. */
static bool tend(struct bookkeeper *bookkeeper)
{
    LOCK_SCOPE(&bookkeeper->lock);
    sites_drain(bookkeeper->sites);
    if (clock_now() >= bookkeeper->next_reclaim) {
        bookkeeper->blocks.orphans += sites_reclaim(bookkeeper->sites, &bookkeeper->live);
        bookkeeper->next_reclaim = clock_now() + RECLAIM_SECONDS;
    }
    return blocks_tend(&bookkeeper->blocks, &bookkeeper->live);
}

static void *keep_books(void *argument)
{
    struct bookkeeper *bookkeeper = argument;
    struct pollfd sources[] = {
        {.fd = bookkeeper->stop_doorbell, .events = POLLIN},
        {.fd = bookkeeper->kernel->maps.new_sites, .events = POLLIN},
    };

    while (!sources[0].revents) {
        bool is_busy = tend(bookkeeper);

        /* The ring polls as ready whenever it is not empty, so first let some sites gather. */
        if (poll(sources, 1, BUSY_TICK_MILLISECONDS) == 0 && !is_busy)
            poll(sources, ARRAY_SIZE(sources), TICK_MILLISECONDS);
    }
    return NULL;
}

struct bookkeeper *bookkeeper_create(const struct kernel *kernel, struct ledger_capacity capacity,
                                     struct error *error)
{
    struct bookkeeper *bookkeeper = must_calloc(1, sizeof(*bookkeeper));

    bookkeeper->kernel = kernel;
    pthread_mutex_init(&bookkeeper->lock, NULL);
    blocks_init(&bookkeeper->blocks, kernel, capacity.blocks);
    bookkeeper->stop_doorbell = doorbell_create();
    bookkeeper->sites = sites_create(kernel, capacity.sites);
    bookkeeper->is_running = bookkeeper->stop_doorbell >= 0 && bookkeeper->sites &&
                             thread_start(&bookkeeper->thread, "mw-books", keep_books, bookkeeper);
    if (bookkeeper->is_running)
        return bookkeeper;
    error_set_exhausted(error, "read the ledger", errno);
    bookkeeper_destroy(bookkeeper);
    return NULL;
}

void bookkeeper_destroy(struct bookkeeper *bookkeeper)
{
    if (!bookkeeper)
        return;
    if (bookkeeper->is_running) {
        doorbell_ring(bookkeeper->stop_doorbell);
        pthread_join(bookkeeper->thread, NULL);
    }
    sites_destroy(bookkeeper->sites);
    blocks_free(&bookkeeper->blocks);
    vec_free(&bookkeeper->live.spaces);
    close_pointee(&bookkeeper->stop_doorbell);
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
