// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Sends a record of each CUDA and pool call to user space. */
#include "bpf/recorder.h"

#include "bpf/arch_x86_64.h"
#include "bpf/ledger.h"

#define RECORD_RING_BYTES (16ULL << 20)

/* A lost free would pass for a leak, so records with stacks leave the rest of the ring to frees. */
#define MOST_BACKLOG_FOR_STACKS (RECORD_RING_BYTES / 4 * 3)

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, MAX_RECIPES);
    __type(key, __u32);
    __type(value, struct recipe);
} recipes SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, RECORD_RING_BYTES);
} call_records SEC(".maps");

static const struct recipe *recipe_numbered(__u32 number)
{
    return bpf_map_lookup_elem(&recipes, &number);
}

static void send(struct worker_state *worker, struct call_record *record, __u64 size)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u64 backlog = bpf_ringbuf_query(&call_records, BPF_RB_AVAIL_DATA);
    __u64 wakeup = backlog > RECORD_RING_BYTES / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;

    record->time_ns = bpf_ktime_get_ns();
    record->space = worker->space;
    record->pid = worker->pid;
    record->thread = task->pid;
    if (worker->seen_from_start)
        record->flags |= RECORD_SEEN_FROM_START;
    if ((record->flags & RECORD_HAS_STACK && backlog > MOST_BACKLOG_FOR_STACKS) ||
        bpf_ringbuf_output(&call_records, record, size, wakeup) != 0)
        worker_count(worker, COUNT_RECORDS_LOST);
}

__noinline int recorder_note_release(struct worker_state *worker, __u64 address, __u64 size)
{
    struct call_record record = {
        .recipe = RECIPE_HEAP_RELEASE,
        .fields = {[FIELD_ADDRESS] = address, [FIELD_SIZE] = size},
    };

    if (worker)
        send(worker, &record, sizeof(record));
    return 0;
}

/* Global, as are the others below that are called in loops, so that it is verified only once. */
__noinline int recorder_read_field(const struct operand *operand, __u64 *value, __u64 result)
{
    if (!operand || !value)
        return 0;
    __u64 source = operand->source == SOURCE_RESULT ? result : *value;
    __u64 pointee = 0;

    if (operand->is_pointer)
        read_target_word(source + operand->offset, &pointee);
    *value = operand->is_pointer ? pointee : source;
    return 0;
}

/* The pool's own lists grow too, so the largest block of the call is only a candidate. */
static void find_buffer(const struct worker_state *worker, const struct open_call *call,
                        struct call_record *record)
{
    __u64 address = record->fields[FIELD_ADDRESS];
    struct block_key key = {
        .address =
            address - call->largest_address < call->largest_size ? call->largest_address : address,
        .space = worker->heap_space,
        .domain = LEDGER_HEAP,
    };
    __u64 size = 0;

    if (worker->heap_phase != HEAP_RECORDING || !ledger_mark_as_buffer(&key, &size))
        return;
    record->buffer_address = key.address;
    record->buffer_size = size;
    if (call->largest_size > 0)
        record->flags |= RECORD_BUFFER_IS_FRESH;
}

static __always_inline __u64 add_stack(struct worker_state *worker, struct thread_state *thread,
                                       const struct open_call *call)
{
    thread->walk.cursor = (struct unwind_cursor){
        .pc = call->return_address - 1, .sp = call->sp + RETURN_ADDRESS_SIZE, .fp = call->fp};
    stack_capture(&thread->walk, worker);
    thread->record.flags |= RECORD_HAS_STACK;
    return stack_message_size(&thread->walk);
}

/* `block` is 0, or the heap block with which a call that left by a tail jump has ended. */
__noinline int recorder_finish(struct worker_state *worker, struct thread_state *thread,
                               struct open_call *call, __u64 result, __u64 block)
{
    const struct recipe *recipe = call ? recipe_numbered(call->recipe) : NULL;
    if (!worker || !thread || !recipe)
        return 0;
    struct call_record *record = &thread->record;
    __u64 size = sizeof(*record);

    *record = (struct call_record){.recipe = call->recipe, .result = result};
    for (int i = 0; i < RECORD_FIELDS; i++) {
        record->fields[i] = call->sources[i];
        recorder_read_field(&recipe->fields[i], &record->fields[i], result);
    }
    if (call->out_before != 0 && call->out_before == record->fields[FIELD_ADDRESS])
        record->flags |= RECORD_OUT_IS_UNCHANGED;
    if (block != 0)
        record->fields[FIELD_ADDRESS] = block;
    worker->has_records = true;
    if (recipe->flags & RECIPE_OF_CACHING_POOL)
        worker->has_pools = true;
    if (recipe->flags & RECIPE_FINDS_BUFFER)
        find_buffer(worker, call, record);

    bool is_free = recipe->flags & RECIPE_SIZE_IS_SIGNED && (__s64)record->fields[FIELD_SIZE] < 0;
    if (recipe->flags & RECIPE_TAKES_STACK && !is_free)
        size += add_stack(worker, thread, call);
    call->sp = 0;
    send(worker, record, size);
    return 0;
}

/*
 * Whether `heap_call` is the one that `call` jumped to, or was made by
 * the operator new that it jumped to.
 */
__noinline int recorder_is_tail_of(const struct pending_call *heap_call,
                                   const struct open_call *call)
{
    /* A smaller block would be something else, such as an exception. */
    if (!heap_call || !call || !call->left_by || heap_call->sp > call->sp ||
        heap_call->size < call->sources[FIELD_SIZE])
        return false;
    __u64 return_address = heap_call->return_address;

    if (heap_call->sp < call->sp && call->left_by != SITE_JUMP_TO_NEW)
        return false;
    if (heap_call->sp < call->sp)
        read_return_address(call->sp, &return_address);
    return return_address == call->return_address;
}

__noinline int recorder_note_allocation(struct worker_state *worker, struct thread_state *thread,
                                        const struct pending_call *heap_call, __u64 address)
{
    if (!thread || !heap_call)
        return 0;
    __u64 still_open = 0;

    for (int i = MAX_OPEN_CALLS - 1; i >= 0; i--) {
        struct open_call *call = &thread->open_calls[i];

        if (call->sp == 0)
            continue;
        if (heap_call->size > call->largest_size) {
            call->largest_address = address;
            call->largest_size = heap_call->size;
        }
        if (recorder_is_tail_of(heap_call, call))
            recorder_finish(worker, thread, call, address, address);
        still_open |= call->sp;
    }
    thread->may_have_open_calls = still_open != 0;
    return 0;
}

/* A call that threw is still in the table. One deeper in the stack than `sp` is certainly over. */
__noinline int recorder_retire(struct worker_state *worker, struct open_call *call, __u64 sp,
                               __u32 recipe)
{
    if (!worker || !call || call->sp == 0 || call->sp > sp ||
        (call->sp == sp && call->recipe != recipe))
        return 0;
    if (call->left_by == SITE_JUMP_AWAY)
        worker_count(worker, COUNT_RESULTS_MISSED);
    call->sp = 0;
    return 0;
}

__noinline int recorder_hides_inner_calls(const struct open_call *call)
{
    const struct recipe *recipe = call && call->sp != 0 ? recipe_numbered(call->recipe) : NULL;

    return recipe && recipe->flags & RECIPE_OUTERMOST_ONLY && is_return_probed(call->sp);
}

/* NULL if the call is to be ignored. With none free, the outermost goes: it has probably thrown. */
static __always_inline struct open_call *choose_place(struct worker_state *worker,
                                                      struct thread_state *thread, __u64 sp,
                                                      __u32 number, const struct recipe *recipe)
{
    for (int i = 0; i < MAX_OPEN_CALLS; i++) {
        recorder_retire(worker, &thread->open_calls[i], sp, number);
        if (recipe->flags & RECIPE_OUTERMOST_ONLY &&
            recorder_hides_inner_calls(&thread->open_calls[i]))
            return NULL;
    }
    for (int i = 0; i < MAX_OPEN_CALLS; i++) {
        if (thread->open_calls[i].sp == 0)
            return &thread->open_calls[i];
    }
    worker_count(worker, COUNT_CALLS_UNREADABLE);
    return &thread->open_calls[0];
}

__noinline int recorder_read_argument(const struct arguments *arguments, __u32 number, __u64 *value)
{
    if (!arguments || !value)
        return 0;
    __u64 index = number - 1;
    __u64 on_stack = 0;

    barrier_var(index);
    if (index < REGISTER_ARGUMENTS) {
        *value = arguments->registers[index];
        return 0;
    }
    if (index < MAX_ARGUMENT)
        read_target_word(arguments->stack + (index - REGISTER_ARGUMENTS) * sizeof(__u64),
                         &on_stack);
    *value = on_stack;
    return 0;
}

static __always_inline void on_entry(struct pt_regs *regs, struct worker_state *worker,
                                     struct thread_state *thread, __u32 number)
{
    const struct recipe *recipe = recipe_numbered(number);
    struct open_call *call =
        recipe ? choose_place(worker, thread, regs_sp(regs), number, recipe) : NULL;
    if (!call)
        return;
    struct arguments arguments = regs_arguments(regs);
    __u64 return_address = 0;

    read_return_address(regs_sp(regs), &return_address);
    *call = (struct open_call){.sp = regs_sp(regs),
                               .fp = regs_fp(regs),
                               .return_address = return_address,
                               .recipe = number};
    for (int i = 0; i < RECORD_FIELDS; i++)
        recorder_read_argument(&arguments, recipe->fields[i].source, &call->sources[i]);
    if (recipe->moment == RECORD_AT_RET && recipe->fields[FIELD_ADDRESS].is_pointer) {
        call->out_before = call->sources[FIELD_ADDRESS];
        recorder_read_field(&recipe->fields[FIELD_ADDRESS], &call->out_before, 0);
    }
    if (recipe->moment == RECORD_AT_ENTRY)
        recorder_finish(worker, thread, call, 0, 0);
    else
        thread->may_have_open_calls = true;
}

/* Several calls end at once where one has tail-called another. */
static __always_inline void on_exit_site(struct pt_regs *regs, struct worker_state *worker,
                                         struct thread_state *thread, enum record_site site)
{
    __u64 sp = regs_sp(regs) - (site == SITE_URETPROBE ? RETURN_ADDRESS_SIZE : 0);
    __u64 result = regs_result(regs);
    __u64 return_address = regs_pc(regs);

    if (site != SITE_URETPROBE)
        read_return_address(sp, &return_address);
    for (int i = MAX_OPEN_CALLS - 1; i >= 0; i--) {
        struct open_call *call = &thread->open_calls[i];

        /* It may be another function's exit, at the depth where an earlier call threw. */
        if (call->sp != sp || call->return_address != return_address)
            continue;
        if (site >= SITE_JUMP_TO_NEW)
            call->left_by = site;
        else
            recorder_finish(worker, thread, call, result, 0);
    }
}

static __always_inline int on_probe(struct pt_regs *regs)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct worker_state *worker = worker_of(task);
    struct thread_state *thread = worker ? thread_of(task, worker) : NULL;
    if (!thread)
        return 0;

    __u64 start = bpf_ktime_get_ns();
    __u64 cookie = bpf_get_attach_cookie(regs);
    enum record_site site = (cookie & ~COOKIE_IS_STEPPED) >> SITE_COOKIE_SHIFT;

    if ((__u32)cookie != 0)
        on_entry(regs, worker, thread, cookie);
    if (site)
        on_exit_site(regs, worker, thread, site);
    worker_charge(worker, COST_CALLS, start,
                  site == SITE_URETPROBE ? worker_globals.return_ns : trap_cost(cookie));
    return 0;
}

SEC("uprobe")
int recorder_multi(struct pt_regs *regs)
{
    return on_probe(regs);
}

SEC("uprobe")
int recorder_perf(struct pt_regs *regs)
{
    return on_probe(regs);
}
