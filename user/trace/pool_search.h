/* Says which --pool has been found in no file so far, and what the user may have meant. */
#pragma once

#include "user/base/blind_spot.h"
#include "user/trace/modules.h"

#define MOST_NEAR_MATCHES 3

struct sought_function {
    const struct pool *pool;
    const char *name;
    bool pool_is_found;
    struct {
        char *name;
        size_t distance;
    } nearest[MOST_NEAR_MATCHES]; /* the best first */
};

struct pool_search {
    VEC(struct sought_function) functions;
    uint32_t last_module;
};

void pool_search_init(struct pool_search *search, const struct registry *registry);

/* Looks through the modules that are new since last time. Only for the thread that trims them. */
void pool_search_report(struct pool_search *search, struct modules *modules,
                        blind_spot_list *spots);
void pool_search_free(struct pool_search *search);
