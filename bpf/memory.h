/* What the system call tracepoint hands on, once it has found a worker. */
#pragma once

#include "bpf/threads.h"

struct memory_call {
    __u64 number;
    __u64 result;
    __u64 address;
    __u64 size;
    __u64 third; /* mremap's new size; madvise's advice */
    __u64 flags;
};

/* Records a successful mmap, munmap, mremap, brk or madvise. */
int memory_note_call(struct worker_state *worker, const struct memory_call *call);
