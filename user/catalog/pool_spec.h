/* Reads --pool name=N,alloc=SYMBOL,size=argK,free=SYMBOL,ptr=argK[,out=argK]. */
#pragma once

#include "user/base/error.h"
#include "user/base/vec.h"
#include "user/catalog/pools.h"

#define MAX_USER_POOLS 16

struct pool_spec {
    struct pool pool;
    struct call_row calls[3]; /* alloc, free and the end */
    char *text;               /* the strings point into it */
};

typedef VEC(struct pool_spec *) pool_spec_list;

/* Appends to `specs`. */
bool pool_specs_add(pool_spec_list *specs, const char *text, struct error *error);
void pool_specs_free(pool_spec_list *specs);
