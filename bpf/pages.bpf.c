// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Samples the page faults that make a worker grow. By tracepoint, because a perf
 * event needs a descriptor for each thread, and does not say whether the page was there.
 */
#include "bpf/memory_records.h"
#include "bpf/page_sampling.h"

#include <bpf/bpf_tracing.h>

/* glibc's heaps for threads are aligned to their largest size, and start with a header. */
#define GLIBC_HEAP_BYTES (64ULL << 20)
#define GLIBC_LONGEST_HEADER 256

struct glibc_heap_header {
    __u64 arena; /* which lies just after the header of the arena's first heap */
    __u64 previous;
    __u64 size;
};

/* A huge page faults once, so only a fault in another frame than the one before can make one. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} last_frames SEC(".maps");

static bool enters_new_frame(__u64 address)
{
    __u32 only = 0;
    __u64 *last = bpf_map_lookup_elem(&last_frames, &only);

    if (!last || *last == address >> HUGE_PAGE_BITS)
        return false;
    *last = address >> HUGE_PAGE_BITS;
    return true;
}

static bool is_in_glibc_heap(__u64 address)
{
    struct glibc_heap_header header = {};
    __u64 offset = address % GLIBC_HEAP_BYTES;

    bpf_probe_read_user(&header, sizeof(header), (const void *)(address - offset));
    return header.arena >= GLIBC_HEAP_BYTES &&
           header.arena % GLIBC_HEAP_BYTES - 1 < GLIBC_LONGEST_HEADER &&
           header.previous % GLIBC_HEAP_BYTES == 0 && header.size - offset - 1 < GLIBC_HEAP_BYTES;
}

/* Global, so that it is verified only once. */
__noinline int pages_send(struct worker_state *worker, struct memory_record *record)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_state *thread = worker && record ? thread_of(task, worker) : NULL;
    if (!thread)
        return 0;

    if (record->address >= task->mm->start_brk && record->address < task->mm->brk)
        record->flags |= MEMORY_IS_BREAK;
    else if (is_in_glibc_heap(record->address))
        record->flags |= MEMORY_IS_ALLOCATORS;
    memory_send_with_stack(worker, thread, record);
    return 0;
}

__noinline int pages_sample_small(struct worker_state *worker, __u64 page, __u64 error_code)
{
    if (!worker)
        return 0;
    __u64 now = bpf_ktime_get_ns();
    __u32 level = FINEST_PAGE_LEVEL + pacer_level(worker->pacers[PACER_PAGES], now);

    for (__u32 passed = FINEST_PAGE_LEVEL; passed < COARSEST_LEVEL && passed < level; passed++) {
        if (!page_survives(page, passed))
            return 0;
    }
    /* A read maps the shared page of zeroes, so the write that follows it is no copy. */
    if (!(error_code & FAULT_IS_WRITE)) {
        worker->last_read_page = page;
        return 0;
    }
    struct memory_record record = {
        .kind = MEMORY_PAGE, .level = level, .address = page << PAGE_BITS};

    if (error_code & FAULT_WAS_PRESENT && page != worker->last_read_page)
        record.flags = MEMORY_WAS_PROTECTED;
    worker->pacers[PACER_PAGES] =
        pacer_after_sample(worker->pacers[PACER_PAGES], now, PAGE_SAMPLES_PER_SECOND);
    pages_send(worker, &record);
    worker_charge(worker, COST_MEMORY, now, 0);
    return 0;
}

static __always_inline void sample_huge(struct worker_state *worker, __u64 address)
{
    __u64 now = bpf_ktime_get_ns();
    __u64 *pacer = &worker->pacers[PACER_HUGE_PAGES];
    struct memory_record record = {.kind = MEMORY_MAYBE_HUGE_PAGE,
                                   .level = pacer_level(*pacer, now),
                                   .address = address >> PAGE_BITS << PAGE_BITS};

    if (bpf_get_prandom_u32() & ((1U << record.level) - 1))
        return;
    *pacer = pacer_after_sample(*pacer, now, HUGE_PAGE_SAMPLES_PER_SECOND);
    pages_send(worker, &record);
    worker_charge(worker, COST_MEMORY, now, 0);
}

/* All but a few faults on the machine leave at the first test, which needs no hash table. */
static __always_inline int on_fault(__u64 address, __u64 error_code)
{
    bool is_sampled = page_is_sampled_finely(address >> PAGE_BITS);
    bool may_be_huge = (error_code & (FAULT_IS_WRITE | FAULT_WAS_PRESENT)) == FAULT_IS_WRITE &&
                       enters_new_frame(address);
    if (!is_sampled && !may_be_huge)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct worker_state *worker = worker_of(task);

    /* With faults disabled it may be a read by these very programs, whose scratch is in use. */
    if (!worker || !worker_globals.is_armed || (__s64)address < 0 || task->pagefault_disabled ||
        task->flags & PF_EXITING)
        return 0;
    /* The gate's pages are memwatch's doing, and no line of the target's is to blame. */
    if (worker->gate != 0 && address - worker->gate < worker_globals.gate_bytes)
        return 0;
    if (is_sampled)
        pages_sample_small(worker, address >> PAGE_BITS, error_code);
    if (may_be_huge)
        sample_huge(worker, address);
    return 0;
}

SEC("tp_btf/page_fault_user")
int BPF_PROG(on_user_fault, unsigned long address, struct pt_regs *regs, unsigned long error_code)
{
    return on_fault(address, error_code);
}

/* As when read() fills a new buffer. */
SEC("tp_btf/page_fault_kernel")
int BPF_PROG(on_kernel_fault, unsigned long address, struct pt_regs *regs, unsigned long error_code)
{
    return on_fault(address, error_code);
}
