/*
 * What the other programs tell the recorder, since pools get their
 * buffers from the heap and mmap.
 */
#pragma once

#include "bpf/threads.h"

/* Call once a heap block is in the ledger, if the thread has open calls. */
int recorder_note_allocation(struct worker_state *worker, struct thread_state *thread,
                             const struct pending_call *heap_call, __u64 address);

/*
 * Tells of memory that was freed or unmapped, and may have been a
 * pool's. `size` is 0 if unknown.
 */
int recorder_note_release(struct worker_state *worker, __u64 address, __u64 size);
