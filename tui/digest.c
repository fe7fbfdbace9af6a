#include "tui/digest.h"

#include "tui/prefetch.h"
#include "user/model/describe.h"

/* Work is counted in look-ups. Judging a new function takes as long as a few dozen. */
enum { LOOKUPS_PER_STEP = 8000, LOOKUPS_PER_NEW_FUNCTION = 30, MOST_LABELS = 2 };

struct path_key path_key_of(const struct worker_picture *worker, const struct stack *stack,
                            struct site_place place)
{
    bool is_past = worker && place.domain == DOMAIN_HEAP && worker->facts.tracing.window_time != 0;

    return (struct path_key){stack->key, place, is_past};
}

uint64_t row_id(uint64_t parent, uint64_t part)
{
    uint64_t mixed = (parent + 1) * 0x9e3779b97f4a7c15U;

    return (mixed ^ mixed >> 29) + part;
}

uint64_t path_key_id(struct path_key key)
{
    uint64_t id = row_id(key.stack_key, (uintptr_t)key.place.pool);

    return row_id(row_id(id, (uint32_t)key.place.device),
                  2 * (uint64_t)key.place.domain + key.is_past);
}

static void add_labels(struct function_table *functions, struct call_path *path, enum stack_cut cut)
{
    AUTO_FREE char *place = describe_place(path->key.place);

    path->functions[path->length++] =
        functions_add_label(functions, path->key.is_past ? "heap in a past window" : place);
    if (cut != CUT_NONE)
        path->functions[path->length++] = functions_add_label(functions, "[cut]");
}

static struct call_path *path_create(struct path_index *index, struct path_key key,
                                     const struct stack *stack)
{
    size_t room = 2 * (stack->depth + MOST_LABELS);
    struct call_path *path = must_calloc(1, sizeof(*path) + room * sizeof(uint32_t));

    path->key = key;
    path->slot = index->free_slots.count > 0 ? index->free_slots.items[--index->free_slots.count]
                                             : index->slots++;
    add_labels(&index->functions, path, stack->cut);
    for (size_t i = stack->depth; i-- > 0;)
        path->functions[path->length++] = functions_add_frame(&index->functions, stack->frames[i]);
    for (size_t i = 0; i < path->length; i++) {
        if (!index->functions.list.items[path->functions[i]].is_plumbing)
            path->functions[path->length + path->folded_length++] = path->functions[i];
    }
    hash_add(index->paths, key, path);
    return path;
}

/* Returns the work done. */
static size_t digest_next_site(struct path_index *index, struct digested_worker *worker)
{
    const struct site *site = &worker->picture->sites.items[worker->sites.count];

    if (worker->sites.count + LOOK_AHEAD < worker->picture->sites.count)
        prefetch(site[LOOK_AHEAD].stack, 1);
    struct path_key key = path_key_of(worker->picture, site->stack, site->place);
    struct call_path *path = hash_find(index->paths, key);
    size_t known_functions = index->functions.list.count;
    size_t work = path ? 1 : 1 + site->stack->depth;

    if (!path)
        path = path_create(index, key, site->stack);
    path->users++;
    vec_push(&worker->sites, (struct digested_site){path, path_key_id(key), path->slot});
    return work + LOOKUPS_PER_NEW_FUNCTION * (index->functions.list.count - known_functions);
}

bool digest_step(struct digest *digest)
{
    for (size_t work = 0; digest->finished_workers < digest->workers.count;) {
        struct digested_worker *worker = &digest->workers.items[digest->finished_workers];

        if (worker->sites.count == worker->picture->sites.count)
            digest->finished_workers++;
        else if (work >= LOOKUPS_PER_STEP)
            return false;
        else
            work += digest_next_site(digest->index, worker);
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(((const struct digested_worker *)left)->id,
                   ((const struct digested_worker *)right)->id);
}

struct digest *digest_create(struct path_index *index, struct snapshot *snapshot)
{
    struct digest *digest = must_calloc(1, sizeof(*digest));

    *digest = (struct digest){.snapshot = snapshot, .index = index, .references = 1};
    vec_for_each (picture, &snapshot->workers) {
        vec_push(&digest->workers,
                 (struct digested_worker){.id = (*picture)->facts.id, .picture = *picture});
        digest->running += is_running(*picture);
        digest->has_cuda |= (*picture)->cuda_bytes > 0;
    }
    vec_sort(&digest->workers, compare_ids);
    return digest;
}

struct digest *digest_retain(struct digest *digest)
{
    digest->references++;
    return digest;
}

static void path_release(struct path_index *index, struct call_path *path)
{
    if (--path->users > 0)
        return;
    vec_push(&index->free_slots, path->slot);
    hash_remove(index->paths, path);
    free(path);
}

void digest_release(struct digest *digest)
{
    if (!digest || --digest->references > 0)
        return;
    vec_for_each (worker, &digest->workers) {
        vec_for_each (site, &worker->sites)
            path_release(digest->index, site->path);
        vec_free(&worker->sites);
    }
    vec_free(&digest->workers);
    snapshot_destroy(digest->snapshot);
    free(digest);
}

const struct worker_picture *digest_worker(const struct digest *digest, uint64_t id)
{
    size_t count = vec_count_up_to(&digest->workers, id, id);

    if (count == 0 || digest->workers.items[count - 1].id != id)
        return NULL;
    return digest->workers.items[count - 1].picture;
}

const struct worker_picture *digest_worker_by_pid(const struct digest *digest, uint32_t host,
                                                  pid_t pid, double time)
{
    const struct worker_picture *found = NULL;

    vec_for_each (worker, &digest->workers) {
        const struct worker_facts *facts = &worker->picture->facts;

        if (facts->pid == pid && worker->picture->host == host && (!found || facts->since <= time))
            found = worker->picture;
    }
    return found;
}
