#include "user/catalog/registry.h"

#include <assert.h>
#include <string.h>

enum { CUDA_ALLOCATION = RECIPE_TAKES_STACK | RECIPE_OUTERMOST_ONLY };

/* Roles that are not listed are recorded at entry, without a stack. */
static const struct {
    enum record_moment moment;
    unsigned flags;
} HOW_TO_RECORD[CALL_ROLES] = {
    [ROLE_CUDA_ALLOCATE_DEVICE] = {RECORD_AT_URETPROBE, CUDA_ALLOCATION},
    [ROLE_CUDA_ALLOCATE_ASYNC] = {RECORD_AT_URETPROBE, CUDA_ALLOCATION},
    [ROLE_CUDA_ALLOCATE_MANAGED] = {RECORD_AT_URETPROBE, CUDA_ALLOCATION},
    [ROLE_CUDA_ALLOCATE_PINNED] = {RECORD_AT_URETPROBE, CUDA_ALLOCATION},
    [ROLE_CUDA_ALLOCATE_UNSIZED] = {RECORD_AT_URETPROBE, RECIPE_OUTERMOST_ONLY},
    [ROLE_CUDA_HANDLE_CREATE] = {RECORD_AT_URETPROBE, CUDA_ALLOCATION},
    [ROLE_CUDA_HANDLE_RETAIN] = {RECORD_AT_URETPROBE, RECIPE_OUTERMOST_ONLY},
    [ROLE_CUDA_MAP] = {RECORD_AT_URETPROBE, RECIPE_OUTERMOST_ONLY},
    [ROLE_CUDA_SET_DEVICE] = {RECORD_AT_URETPROBE, 0},
    [ROLE_CUDA_CONTEXT_CREATE] = {RECORD_AT_URETPROBE, 0},
    [ROLE_CUDA_PRIMARY_RETAIN] = {RECORD_AT_URETPROBE, 0},
    /* A pool's functions may throw, so they never get a uretprobe. */
    [ROLE_POOL_ALLOCATE] = {RECORD_AT_RET, RECIPE_TAKES_STACK},
    [ROLE_POOL_REPORT] = {RECORD_AT_ENTRY, RECIPE_TAKES_STACK | RECIPE_SIZE_IS_SIGNED},
    [ROLE_POOL_FAILURE] = {RECORD_AT_ENTRY, RECIPE_TAKES_STACK},
};

static struct recipe recipe_for(const struct call_row *row, const struct pool *pool)
{
    struct recipe recipe = {
        .moment = HOW_TO_RECORD[row->role].moment,
        .flags = HOW_TO_RECORD[row->role].flags,
    };

    memcpy(recipe.fields, row->fields, sizeof(recipe.fields));
    /* Only a pool that keeps buffers on the host gets them from the heap. */
    if (pool && pool->caching == CACHES_EVERYWHERE && row->role != ROLE_POOL_REPORT)
        recipe.flags |=
            RECIPE_OF_CACHING_POOL | (row->role == ROLE_POOL_ALLOCATE ? RECIPE_FINDS_BUFFER : 0);
    return recipe;
}

static void add_calls(struct registry *registry, const struct call_row *rows,
                      const struct pool *pool)
{
    for (const struct call_row *row = rows; row->symbol; row++)
        vec_push(&registry->calls, (struct registered_call){row, pool, recipe_for(row, pool)});
    if (pool)
        vec_push(&registry->pools, pool);
}

void registry_init(struct registry *registry, const pool_spec_list *specs)
{
    *registry = (struct registry){0};
    vec_push(&registry->calls, (struct registered_call){0});
    /* The user's first: where two rows name one function, the earlier gets it. */
    vec_for_each (spec, specs)
        add_calls(registry, (*spec)->calls, &(*spec)->pool);
    for (const struct pool *pool = POOLS; pool->name; pool++)
        add_calls(registry, pool->calls, pool);
    add_calls(registry, CUDA_CALLS, NULL);
    assert(registry->calls.count <= MAX_RECIPES);
}

void registry_free(struct registry *registry)
{
    vec_free(&registry->calls);
    vec_free(&registry->pools);
}
