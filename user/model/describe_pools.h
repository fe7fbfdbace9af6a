/*
 * Pools, GPUs and events in words. As in describe.h, each result is
 * one safe line that the caller frees.
 */
#pragma once

#include "user/model/snapshot.h"

/* With its time and worker, and without. */
char *describe_event(const struct event *event);
char *describe_happening(const struct event *event);

char *describe_pool(const struct pool_reading *pool);

/* NULL if there are none. */
char *describe_idle_buffers(const struct pool_reading *pool);

typedef VEC(char *) line_list;

/*
 * A worker's latest failed allocation, its CUDA memory, and its pools:
 * "tvm.pooled on host: 12.0 MB in use, 1.9 GB idle; 98% of 2,040 requests missed".
 */
line_list describe_memory(const struct snapshot *snapshot, const struct worker_picture *worker);
void line_list_free(line_list *lines);
