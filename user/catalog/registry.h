/*
 * All recorded calls, the catalog's and the user's, numbered as BPF
 * knows them. Never changes once made.
 */
#pragma once

#include "user/catalog/pool_spec.h"

struct registered_call {
    const struct call_row *row; /* NULL only for RECIPE_HEAP_RELEASE */
    const struct pool *pool;    /* NULL unless it is a pool's */
    struct recipe recipe;
};

struct registry {
    VEC(struct registered_call) calls;
    VEC(const struct pool *) pools;
};

/* `specs` must outlive it. */
void registry_init(struct registry *registry, const pool_spec_list *specs);
void registry_free(struct registry *registry);
