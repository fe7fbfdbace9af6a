/*
 * What the dashboard asks of its caller. None may block. A key
 * whose hook is NULL is not offered.
 */
#pragma once

#include "user/model/snapshot.h"

struct dashboard_hooks {
    void *context;
    bool is_live; /* more snapshots will come */
    void (*trace)(void *context, uint64_t worker_id, enum tracing_wish wish);

    /* `snapshot` stays valid until dashboard_saved() is called. */
    void (*save)(void *context, const struct snapshot *snapshot);

    /* The latest of what the command has written, as it wrote it. The dashboard frees it. */
    char *(*read_output)(void *context);
};
