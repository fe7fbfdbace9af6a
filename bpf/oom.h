/*
 * Tells an OOM kill from any other SIGKILL, by the mark that the kernel puts on its victim. The
 * tracepoint mark_victim fires with that mark, but its arguments changed in 6.9 and in backports.
 */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* About a millisecond. */
#define MOST_LOCK_POLLS 100000

static long stop_if_unlocked(__u64 index, void **lock)
{
    __u32 word = 0;

    bpf_probe_read_kernel(&word, sizeof(word), *lock);
    return word == 0;
}

/* For a process that SIGKILL has ended. */
static inline bool is_oom_victim(struct task_struct *task)
{
    /*
     * The killer holds the victim's lock from the signal to the mark. Since 6.16 the exit's
     * tracepoint comes before the victim takes that lock, so it could overtake the mark.
     */
    struct task_struct *leader = BPF_CORE_READ(task, group_leader);
    void *lock = (void *)leader + bpf_core_field_offset(leader->alloc_lock);

    bpf_loop(MOST_LOCK_POLLS, stop_if_unlocked, &lock, 0);
    return BPF_CORE_READ(task, signal, oom_mm) != 0;
}
