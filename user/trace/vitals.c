#include "user/trace/vitals.h"

#include "user/base/clock.h"
#include "user/base/hash.h"
#include "user/proc/process.h"

#include <sys/param.h>

/* Private memory takes a walk of all page tables, which holds up the worker's own mmap calls. */
static const double MOST_TIME_WALKING = 0.01;

static const double NEWBORN_SECONDS = 0.04;

struct vitals_entry {
    uint64_t worker;
    uint32_t space;
    char *command;
    uint64_t rss_bytes;
    uint64_t private_bytes;
    int64_t driver_bytes;
    double next_walk;
    UT_hash_handle hh;
};

static void entry_destroy(struct vitals_entry *entry)
{
    free(entry->command);
    free(entry);
}

static void entry_remove(struct vitals *vitals, struct vitals_entry *entry)
{
    hash_remove(vitals->entries, entry);
    entry_destroy(entry);
}

static struct vitals_entry *entry_for(struct vitals *vitals, const struct worker_facts *facts)
{
    struct vitals_entry *entry = hash_find(vitals->entries, facts->id);

    if (entry && entry->space == facts->space)
        return entry;
    if (entry)
        entry_remove(vitals, entry);
    entry = must_calloc(1, sizeof(*entry));
    *entry = (struct vitals_entry){.worker = facts->id, .space = facts->space};
    hash_add(vitals->entries, worker, entry);
    return entry;
}

static void read_process(struct vitals_entry *entry, pid_t pid)
{
    pid_t thread = process_find_live_thread(pid);
    if (thread == 0)
        return;

    char *command = process_read_command(thread);
    if (command) {
        free(entry->command);
        entry->command = command;
    }
    process_read_rss(thread, &entry->rss_bytes);
    double start = clock_now();
    if (start >= entry->next_walk && process_read_private(thread, &entry->private_bytes))
        entry->next_walk = start + (clock_now() - start) / MOST_TIME_WALKING;
}

/* Caught while it is still being loaded, a short-lived worker would keep a meaningless size for
 * good. */
static bool is_newborn(const struct worker_facts *facts)
{
    return facts->seen_from_start && clock_now() - facts->since < NEWBORN_SECONDS;
}

/* NVML is slow to start, and wakes every GPU, so it is left alone until a worker uses CUDA. */
static void list_gpu_uses(struct vitals *vitals, const struct observation *observation,
                          gpu_use_list *uses)
{
    bool is_needed = false;

    vec_for_each (worker, &observation->workers)
        is_needed |= worker->facts.has_cuda && worker->facts.exit.reason == STILL_RUNNING;
    if (is_needed)
        nvml_list_uses(&vitals->nvml, uses);
}

static int64_t driver_bytes_of(const gpu_use_list *uses, pid_t pid)
{
    uint64_t bytes = 0;

    vec_for_each (use, uses)
        bytes += use->pid == pid ? use->bytes : 0;
    return (int64_t)bytes;
}

void vitals_fill(struct vitals *vitals, struct observation *observation)
{
    gpu_use_list uses = {0};

    list_gpu_uses(vitals, observation, &uses);
    vec_for_each (worker, &observation->workers) {
        struct worker_facts *facts = &worker->facts;
        struct vitals_entry *entry = entry_for(vitals, facts);

        if (facts->exit.reason == STILL_RUNNING && !is_newborn(facts))
            read_process(entry, facts->pid);
        if (facts->exit.reason == STILL_RUNNING && facts->has_cuda)
            entry->driver_bytes = driver_bytes_of(&uses, facts->pid);
        facts->driver_bytes = entry->driver_bytes;
        facts->rss_bytes = entry->rss_bytes;
        facts->private_bytes = MIN(entry->private_bytes, entry->rss_bytes);
        if (entry->command) {
            free(facts->command);
            facts->command = must_strdup(entry->command);
        }
        if (facts->exit.reason != STILL_RUNNING)
            entry_remove(vitals, entry);
    }
    vec_free(&uses);
}

void vitals_free(struct vitals *vitals)
{
    hash_destroy(vitals->entries, entry_destroy);
    nvml_close(&vitals->nvml);
}
