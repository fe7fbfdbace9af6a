#include "user/proc/footprint.h"

#include "user/proc/maps.h"
#include "user/proc/pagemap.h"
#include "user/proc/text.h"

#include <fcntl.h>
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_RUNS = 4096, PAGES_IN_RUN = 16, PAGE_BYTES = 4096 };

static int64_t kibibytes(const struct proc_text *entry, const char *label)
{
    return 1024 * (int64_t)proc_text_number(entry, label);
}

bool footprint_read_counters(pid_t thread, uint64_t *rss_bytes, struct footprint *footprint)
{
    struct proc_text status;

    /* A process that is exiting has given up its memory, and shows no sizes. */
    if (!proc_text_read_entry(thread, "status", &status) || kibibytes(&status, "\nVmSize:") == 0)
        return false;
    *rss_bytes = (uint64_t)kibibytes(&status, "\nVmRSS:");
    footprint->anonymous = kibibytes(&status, "\nRssAnon:");
    footprint->swap = kibibytes(&status, "\nVmSwap:");
    footprint->writable = kibibytes(&status, "\nVmData:");
    return true;
}

/* Shared_Dirty has shared segments too. PSS bounds the rest, as each page has two users or more. */
static int64_t inherited_bytes(const struct proc_text *rollup)
{
    int64_t others_share = kibibytes(rollup, "\nAnonymous:") - kibibytes(rollup, "\nPss_Anon:");
    int64_t dirty = kibibytes(rollup, "\nShared_Dirty:") - 2 * kibibytes(rollup, "\nPss_Shmem:");

    return MAX(MIN(MAX(dirty, others_share), 2 * others_share), 0);
}

bool footprint_walk(pid_t thread, uint64_t *private_bytes, struct footprint *footprint)
{
    struct proc_text rollup;

    if (!proc_text_read_entry(thread, "smaps_rollup", &rollup))
        return false;
    *private_bytes =
        (uint64_t)(kibibytes(&rollup, "\nPrivate_Clean:") + kibibytes(&rollup, "\nPrivate_Dirty:"));
    footprint->pss = kibibytes(&rollup, "\nPss:");
    footprint->inherited = inherited_bytes(&rollup);
    return true;
}

struct share {
    double present;
    double exclusive;
    double proportional;
};

struct sampling {
    int pagemap;
    int map_counts;
    uint64_t span;
    uint64_t stride;
    struct share anonymous, other;
    unsigned runs; /* bounded, since the process may map terabytes after the stride is chosen */
};

static void add_to_span(const struct area *area, void *context)
{
    ((struct sampling *)context)->span += area->is_readable ? area->end - area->start : 0;
}

static double users_of(const struct sampling *sampling, uint64_t entry)
{
    uint64_t users = 0;

    if (pread(sampling->map_counts, &users, sizeof(users),
              (off_t)((entry & PAGEMAP_FRAME) * sizeof(users))) != sizeof(users))
        return 2;
    return (double)users;
}

static void sample_run(struct sampling *sampling, uint64_t address, size_t pages)
{
    uint64_t entries[PAGES_IN_RUN];
    double users = -1; /* neighbours have much the same */

    pagemap_read(sampling->pagemap, address, entries, pages);
    for (const uint64_t *entry = entries; entry < entries + pages; entry++) {
        struct share *share =
            *entry & PAGEMAP_FILE_OR_SHARED ? &sampling->other : &sampling->anonymous;
        bool is_exclusive = *entry & PAGEMAP_EXCLUSIVE;

        if (!(*entry & PAGEMAP_PRESENT))
            continue;
        if (!is_exclusive && users < 0)
            users = users_of(sampling, *entry);
        if (!is_exclusive && users == 0) /* the page of zeroes, which is in no total */
            continue;
        share->present++;
        share->exclusive += is_exclusive;
        share->proportional += is_exclusive ? 1 : 1 / users;
    }
}

/* The same addresses each time, so that chance does not pass for change. */
static void sample_area(const struct area *area, void *context)
{
    struct sampling *sampling = context;

    for (uint64_t address = roundup(area->start, sampling->stride);
         area->is_readable && address >= area->start && address < area->end &&
         sampling->runs++ < 2 * MOST_RUNS;
         address += sampling->stride)
        sample_run(sampling, address, MIN(PAGES_IN_RUN, (area->end - address) / PAGE_BYTES));
}

static int64_t scaled(int64_t bytes, double part, double whole)
{
    return whole > 0 ? llround((double)bytes * part / whole) : bytes;
}

bool footprint_sample(pid_t thread, uint64_t *private_bytes, struct footprint *footprint)
{
    AUTO_CLOSE int pagemap = pagemap_open(thread);
    AUTO_CLOSE int map_counts = open("/proc/kpagecount", O_RDONLY | O_CLOEXEC);
    struct sampling sampling = {pagemap, map_counts, .stride = (uint64_t)PAGES_IN_RUN * PAGE_BYTES};
    struct footprint now;
    uint64_t rss;

    if (pagemap < 0 || !maps_visit(thread, add_to_span, &sampling))
        return false;
    while (sampling.span / sampling.stride > MOST_RUNS)
        sampling.stride *= 2;
    if (!maps_visit(thread, sample_area, &sampling) || !footprint_read_counters(thread, &rss, &now))
        return false;

    const struct share *anonymous = &sampling.anonymous;
    const struct share *other = &sampling.other;
    int64_t other_bytes = (int64_t)rss - now.anonymous;
    int64_t own = scaled(now.anonymous, anonymous->exclusive, anonymous->present);

    *private_bytes = (uint64_t)(own + scaled(other_bytes, other->exclusive, other->present));
    footprint->inherited = now.anonymous - own;
    footprint->pss = scaled(now.anonymous, anonymous->proportional, anonymous->present) +
                     scaled(other_bytes, other->proportional, other->present);
    return true;
}
