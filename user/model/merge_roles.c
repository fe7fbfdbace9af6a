#include "user/model/merge_roles.h"

#include "user/base/hash.h"
#include "user/model/curve_sum.h"

#include <string.h>
#include <sys/param.h>

struct merged_role {
    struct role sum;
    VEC(curve) histories; /* the parts' own */
    UT_hash_handle hh;
};

struct renumbering {
    uint32_t old_id;
    uint32_t new_id;
    UT_hash_handle hh;
};

/* The odd one out is dropped, since a PID means nothing without its host. */
static uint32_t add_role(struct role_merger *merger, const struct role *role)
{
    struct merged_role *merged;

    HASH_FIND_STR(merger->roles, role->name, merged);
    if (!merged) {
        merged = must_calloc(1, sizeof(*merged));
        merged->sum.id = HASH_COUNT(merger->roles) + 1;
        merged->sum.name = must_strdup(role->name);
        HASH_ADD_KEYPTR(hh, merger->roles, merged->sum.name, strlen(role->name), merged);
    }
    struct role *sum = &merged->sum;
    sum->running += role->running;
    sum->exited += role->exited;
    sum->memory_bytes += role->memory_bytes;
    sum->memory_bytes_per_second += role->memory_bytes_per_second;
    sum->growth_per_generation = MAX(sum->growth_per_generation, role->growth_per_generation);
    vec_push(&merged->histories, role->history);
    return sum->id;
}

static uint32_t new_id_of(struct renumbering *table, uint32_t old_id)
{
    const struct renumbering *entry = hash_find(table, old_id);

    return entry ? entry->new_id : 0;
}

void role_merger_add(struct role_merger *merger, struct snapshot *part)
{
    struct renumbering *table = NULL;

    vec_for_each (role, &part->roles) {
        struct renumbering *entry = must_calloc(1, sizeof(*entry));

        *entry = (struct renumbering){role->id, .new_id = add_role(merger, role)};
        hash_add(table, old_id, entry);
    }
    vec_for_each (worker, &part->workers)
        (*worker)->role = new_id_of(table, (*worker)->role);
    vec_for_each (finding, &part->findings)
        finding->role = new_id_of(table, finding->role);
    hash_destroy(table, free);
}

void role_merger_finish(struct role_merger *merger, struct snapshot *whole)
{
    hash_for_each (merged, merger->roles) {
        merged->sum.history = curve_sum(merged->histories.items, merged->histories.count);
        vec_push(&whole->roles, merged->sum);
        vec_free(&merged->histories);
    }
    hash_destroy(merger->roles, free);
}
