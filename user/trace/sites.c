#include "user/trace/sites.h"

#include "user/base/clock.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    /* Below this share of slots in use, empty sites stay: most are about to be used again. */
    CROWDED_DIVISOR = 16,
    SLOTS_BETWEEN_DRAINS = 4096,
};

/* A BPF program that found a slot just before it was unlisted has long finished by then. */
static const double GRACE_SECONDS = 0.5;

struct slot {
    struct site_key key;
    struct raw_stack *stack; /* NULL while the slot is free */
    double unlisted_at;      /* when BPF lost the means to find it; 0 if it may still */
};

struct sites {
    const struct kernel *kernel;
    uint32_t capacity;
    struct ring_buffer *announcements;
    volatile struct site_totals *totals; /* the kernel's own array */
    struct slot *slots;
    struct raw_stacks stacks;
};

static int on_new_site(void *context, void *data, size_t size)
{
    struct sites *sites = context;
    const struct site_message *message = data;

    if (size >= offsetof(struct site_message, frames) && message->slot < sites->capacity)
        sites->slots[message->slot] =
            (struct slot){message->key, raw_stacks_intern(&sites->stacks, message), 0};
    return 0;
}

static size_t totals_size(const struct sites *sites)
{
    return sites->capacity * sizeof(struct site_totals);
}

struct sites *sites_create(const struct kernel *kernel, uint32_t capacity)
{
    struct sites *sites = must_calloc(1, sizeof(*sites));

    *sites = (struct sites){kernel, capacity, .slots = must_calloc(capacity, sizeof(struct slot))};
    sites->totals = mmap(NULL, totals_size(sites), PROT_READ | PROT_WRITE, MAP_SHARED,
                         kernel->maps.site_totals, 0);
    if (sites->totals != MAP_FAILED)
        sites->announcements = ring_buffer__new(kernel->maps.new_sites, on_new_site, sites, NULL);
    if (sites->announcements)
        return sites;

    int cause = errno;
    sites_destroy(sites);
    errno = cause;
    return NULL;
}

void sites_destroy(struct sites *sites)
{
    if (!sites)
        return;
    ring_buffer__free(sites->announcements);
    if (sites->totals != MAP_FAILED)
        munmap((void *)sites->totals, totals_size(sites));
    raw_stacks_free(&sites->stacks);
    free(sites->slots);
    free(sites);
}

void sites_drain(struct sites *sites)
{
    ring_buffer__consume(sites->announcements);
}

static uint32_t slots_issued(const struct sites *sites)
{
    return (uint32_t)MIN(sites->kernel->ledger_globals->slots_issued, sites->capacity);
}

void sites_read(struct sites *sites, live_site_list *list)
{
    sites_drain(sites);
    for (uint32_t index = 0, end = slots_issued(sites); index < end; index++) {
        struct slot *slot = &sites->slots[index];
        struct site_totals totals = sites->totals[index];

        if (!slot->stack || totals.blocks <= 0)
            continue;
        vec_push(list, (struct live_site){slot->key.space, raw_stack_retain(slot->stack), totals});
    }
}

void sites_release(struct sites *sites, live_site_list *list)
{
    vec_for_each (site, list)
        raw_stacks_release(&sites->stacks, site->stack);
    vec_free(list);
}

/* False if BPF had no way to find the slot to begin with. */
static bool unlist(struct sites *sites, uint32_t index)
{
    int map = sites->kernel->maps.site_slots;
    const struct site_key *key = &sites->slots[index].key;
    uint32_t listed;

    return bpf_map_lookup_elem(map, key, &listed) == 0 && listed == index &&
           bpf_map_delete_elem(map, key) == 0;
}

static void recycle(struct sites *sites, uint32_t index)
{
    raw_stacks_release(&sites->stacks, sites->slots[index].stack);
    sites->slots[index] = (struct slot){0};
    sites->totals[index] = (struct site_totals){0};
    bpf_map_update_elem(sites->kernel->maps.free_slots, NULL, &index, BPF_ANY);
    __atomic_sub_fetch(&sites->kernel->ledger_globals->site_count, 1, __ATOMIC_SEQ_CST);
}

/*
 * BPF takes no lock, so a slot goes in two steps. It is unlisted, after which
 * its site would get a new one; and if it is still empty after the grace
 * period, it is reused. If a block slipped in meanwhile, it just stays.
 */
static bool is_ripe(struct sites *sites, uint32_t index, double now)
{
    struct slot *slot = &sites->slots[index];

    if (slot->unlisted_at != 0 && now - slot->unlisted_at < GRACE_SECONDS)
        return false;
    if (!unlist(sites, index) && slot->unlisted_at != 0)
        return true;
    slot->unlisted_at = clock_now();
    return false;
}

uint64_t sites_reclaim(struct sites *sites, const struct live_spaces *live)
{
    bool is_crowded = sites->kernel->ledger_globals->site_count > sites->capacity / CROWDED_DIVISOR;
    double now = clock_now();
    uint64_t orphaned_blocks = 0;

    for (uint32_t index = 0, end = slots_issued(sites); index < end; index++) {
        struct slot *slot = &sites->slots[index];

        if (index % SLOTS_BETWEEN_DRAINS == 0)
            sites_drain(sites);
        if (!slot->stack)
            continue;
        int64_t blocks = sites->totals[index].blocks;
        bool is_unwanted = blocks == 0 && (is_crowded || slot->unlisted_at != 0);
        if ((is_unwanted || space_is_gone(live, slot->key.space)) && is_ripe(sites, index, now)) {
            orphaned_blocks += (uint64_t)blocks;
            recycle(sites, index);
        }
    }
    return orphaned_blocks;
}
