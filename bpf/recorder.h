/* What the heap's programs tell the recorder, since pools take their buffers from the heap. */
#pragma once

#include "bpf/threads.h"

/* Call once a heap block is in the ledger, if the thread has open calls. */
int recorder_note_allocation(struct worker_state *worker, struct thread_state *thread,
                             const struct pending_call *heap_call, __u64 address);

/* `size` is 0 if the block was not in the ledger. */
int recorder_note_release(struct worker_state *worker, __u64 address, __u64 size);
