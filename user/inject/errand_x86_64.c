#include "user/inject/errand.h"

#include "user/base/clock.h"
#include "user/inject/registers.h"
#include "user/proc/memory.h"
#include "user/proc/process.h"

#include <errno.h>
#include <linux/rseq.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RED_ZONE = 128, CALL_IS_NONE = 32, ROOM_BYTES = 112, FLAG_TRAP = 0x100 };

/* What the instructions take off the stack, after the calls. */
struct way_home {
    struct errand_call registers; /* flagged CALL_IS_NONE */
    uint64_t r12, rbx, rbp, rcx, r11, flags, pc;
    uint64_t all_signals, old_signals;
    char text[16];
    char red_zone[RED_ZONE]; /* the thread's own; not written */
};

_Static_assert(sizeof(struct way_home) - offsetof(struct way_home, all_signals) == 160,
               "the instructions skip this much when they return");

/* %rbx holds the descriptor, and %rbp the first failure. The tests are of enum errand_flag. */
extern const char errand_code[ROOM_BYTES];
__asm__(".pushsection .rodata\n"
        "errand_code:\n"
        "1:  pop %rax; pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9; pop %r12\n"
        "    test $32, %r12b; jnz 3f\n"
        "    test $2, %r12b; cmovnz %rbx, %rdi\n"
        "    test $4, %r12b; cmovnz %rbx, %r8\n"
        "    test $8, %r12b; jnz 2f\n"
        "    test %rbp, %rbp; jnz 1b\n"
        "2:  syscall\n"
        "    test $1, %r12b; cmovnz %rax, %rbx\n"
        "    test %rbp, %rbp; jnz 1b\n"
        "    cmp $-4095, %rax; cmovae %rax, %rbp\n"
        "    jmp 1b\n"
        "3:  pop %r12; pop %rbx; pop %rbp; pop %rcx; pop %r11; popfq\n"
        "    ret $160\n"
        ".org errand_code + 112\n"
        ".popsection");

uint64_t errand_room(uint64_t code_end)
{
    uint64_t left = -code_end % (uint64_t)getpagesize();

    return left >= ROOM_BYTES ? code_end + left - ROOM_BYTES : 0;
}

enum outcome errand_check(pid_t thread, struct error *error)
{
    struct process_status status;

    if (!process_read_status(thread, &status))
        return NOT_NOW(error, "it is exiting");
    if (status.has_seccomp)
        return REFUSED(error, "it has a seccomp filter");
    if (status.has_shadow_stack)
        return REFUSED(error, "it has a shadow stack");
    return OUTCOME_DONE;
}

/* The kernel aborts such a sequence only if the thread resumes inside it. */
static bool is_in_restartable_sequence(const struct freeze *freeze,
                                       const struct frozen_thread *thread)
{
    struct __ptrace_rseq_configuration where = {0};
    struct rseq_cs sequence;
    uint64_t current;

    ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->id, sizeof(where), &where);
    return where.rseq_abi_pointer != 0 &&
           freeze_read(freeze, where.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &current,
                       sizeof(current)) &&
           freeze_read(freeze, current, &sequence, sizeof(sequence)) &&
           thread->registers.rip - sequence.start_ip < sequence.post_commit_offset;
}

static struct way_home way_home_for(struct user_regs_struct from, const struct errand *errand)
{
    registers_restart_syscall(&from);
    struct way_home home = {
        {from.rax, {from.rdi, from.rsi, from.rdx, from.r10, from.r8, from.r9}, CALL_IS_NONE},
        from.r12,
        from.rbx,
        from.rbp,
        from.rcx,
        from.r11,
        from.eflags,
        from.rip,
        .all_signals = UINT64_MAX};

    memcpy(home.text, errand->text, sizeof(home.text));
    return home;
}

/* What lay beneath the stack pointer. If the stack is a fibre's, that may be another block. */
struct borrowed_stack {
    uint64_t sp;
    uint64_t blocked_signals; /* the thread's own */
    size_t size;
    char bytes[sizeof(struct errand_call[MOST_ERRAND_CALLS + 2]) + sizeof(struct way_home)];
};

/* Signals wait until the end, so that a handler still interrupts the thread's own system call. */
static bool write_stack(const struct frozen_thread *thread, const struct errand *errand,
                        struct borrowed_stack *stack)
{
    struct way_home home = way_home_for(thread->registers, errand);
    uint64_t home_at = thread->registers.rsp - sizeof(home);
    uint64_t old_signals = home_at + offsetof(struct way_home, old_signals);
    struct errand_call calls[MOST_ERRAND_CALLS + 2] = {
        {SYS_rt_sigprocmask,
         {SIG_SETMASK, home_at + offsetof(struct way_home, all_signals), 0, 8},
         0}};
    size_t count = 1;

    for (const struct errand_call *call = errand->calls; count <= errand->count; call++, count++) {
        calls[count] = *call;
        if (call->flags & CALL_TAKES_TEXT)
            calls[count].arguments[0] = home_at + offsetof(struct way_home, text);
    }
    calls[count++] = (struct errand_call){
        SYS_rt_sigprocmask, {SIG_SETMASK, old_signals, 0, 8}, CALL_IS_CLEAN_UP};
    if (ptrace(PTRACE_GETSIGMASK, thread->id, sizeof(uint64_t), &home.old_signals) != 0)
        return false;
    stack->blocked_signals = home.old_signals;
    stack->sp = home_at - count * sizeof(*calls);
    stack->size = home_at + offsetof(struct way_home, red_zone) - stack->sp;
    /* Unlike /proc/PID/mem, these do not reach into a guard page. */
    return memory_read(thread->id, stack->sp, stack->bytes, stack->size) &&
           memory_write(thread->id, stack->sp, calls, count * sizeof(*calls)) &&
           memory_write(thread->id, home_at, &home, offsetof(struct way_home, red_zone));
}

/* Follows the thread to the end of its last call. Should that fail, it finds home by itself. */
static enum outcome follow(const struct frozen_thread *thread, uint64_t blocked_signals,
                           bool *is_home, struct error *error)
{
    struct user_regs_struct now;
    int stops = 0;

    /* Else a signal that came during the stop would get in before the errand's first call. */
    ptrace(PTRACE_SETSIGMASK, thread->id, sizeof(uint64_t), &(uint64_t){UINT64_MAX});
    for (bool is_over = false; !is_over; stops++) {
        ptrace(PTRACE_SYSCALL, thread->id, NULL, NULL);
        int stop = freeze_await(thread->id, clock_now());

        if (stop != SYSCALL_STOP && stop >= 0 && stops == 0)
            *is_home =
                ptrace(PTRACE_SETSIGMASK, thread->id, sizeof(uint64_t), &blocked_signals) == 0 &&
                ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->registers) == 0;
        if (stop != SYSCALL_STOP || ptrace(PTRACE_GETREGS, thread->id, NULL, &now) != 0)
            return NOT_NOW(error, "thread %d was held up", thread->id);
        is_over = stops > 1 && stops % 2 == 1 && now.orig_rax == SYS_rt_sigprocmask;
    }
    *is_home = ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->registers) == 0;
    if (!*is_home)
        return NOT_NOW(error, "it is exiting");
    if (now.rbp == 0)
        return OUTCOME_DONE;
    error_set(error, "it can't map the gate: %s", strerror((int)-now.rbp));
    return -now.rbp == EEXIST ? OUTCOME_NOT_NOW : OUTCOME_REFUSED;
}

static enum outcome send(const struct freeze *freeze, const struct frozen_thread *thread,
                         uint64_t room, const struct borrowed_stack *stack, struct error *error)
{
    struct user_regs_struct start = thread->registers;
    enum outcome outcome = errand_check(thread->id, error);
    char before[ROOM_BYTES];
    bool is_home = false;

    start.rip = room;
    start.rsp = stack->sp;
    start.rbx = start.orig_rax = UINT64_MAX;
    start.rbp = 0;
    if (outcome == OUTCOME_DONE && (!freeze_read(freeze, room, before, ROOM_BYTES) ||
                                    !freeze_write(freeze, room, errand_code, ROOM_BYTES)))
        outcome = REFUSED(error, "its code can't be written to");
    if (outcome == OUTCOME_DONE) {
        outcome = ptrace(PTRACE_SETREGS, thread->id, NULL, &start) == 0
                      ? follow(thread, stack->blocked_signals, &is_home, error)
                      : NOT_NOW(error, "it is exiting");
        if (!is_home)
            return outcome;
        freeze_write(freeze, room, before, ROOM_BYTES);
    }
    memory_write(thread->id, stack->sp, stack->bytes, stack->size);
    return outcome;
}

static bool can_be_sent(const struct freeze *freeze, const struct frozen_thread *thread)
{
    return (thread->stop == INTERRUPT_STOP || thread->stop == SYSCALL_STOP) &&
           !(thread->registers.eflags & FLAG_TRAP) && !is_in_restartable_sequence(freeze, thread);
}

/* A thread in a system call comes first, since it is sure to be on a stack with room. */
enum outcome errand_run(const struct freeze *freeze, const struct errand *errand,
                        struct error *error)
{
    for (int round = 0; round < 2; round++) {
        vec_for_each (thread, &freeze->threads) {
            bool is_in_call = (int64_t)thread->registers.orig_rax >= 0;
            struct borrowed_stack stack;

            if (is_in_call == (round == 0) && can_be_sent(freeze, thread) &&
                write_stack(thread, errand, &stack))
                return send(freeze, thread, errand->room, &stack, error);
        }
    }
    return NOT_NOW(error, "none of its threads is in a state to map the gate");
}
