// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "bpf/arch_x86_64.h"
#include "bpf/managed.h"
#include "bpf/python_step.h"

__noinline int python_find_frames(struct managed_walk *walk)
{
    /* With glibc and with musl, a pthread_t is the thread pointer. */
    if (walk)
        python_start(walk, thread_pointer(bpf_get_current_task_btf()));
    return 0;
}

__noinline int python_next_frame(struct managed_walk *walk)
{
    return walk ? (int)python_step(walk) : STEP_LOST;
}

__noinline int python_read_code(struct managed_walk *walk)
{
    if (walk)
        python_describe(walk);
    return 0;
}
