/* Registers, calling conventions and system calls on x86-64. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

#define SYSCALL_MMAP 9
#define SYSCALL_MUNMAP 11
#define SYSCALL_BRK 12
#define SYSCALL_MREMAP 25
#define SYSCALL_MADVISE 28

/* Bits of a page fault's error code. */
#define FAULT_WAS_PRESENT 1
#define FAULT_IS_WRITE 2

#define THREAD_IS_IN_32_BIT_SYSCALL 2

/* Those have other numbers. */
static inline bool is_in_32_bit_syscall(struct task_struct *task)
{
    return task->thread_info.status & THREAD_IS_IN_32_BIT_SYSCALL;
}

static inline __u64 regs_sp(const struct pt_regs *regs)
{
    return regs->sp;
}

static inline __u64 regs_fp(const struct pt_regs *regs)
{
    return regs->bp;
}

static inline __u64 regs_pc(const struct pt_regs *regs)
{
    return regs->ip;
}

static inline __u64 regs_result(const struct pt_regs *regs)
{
    return regs->ax;
}

static inline __u64 regs_syscall_number(const struct pt_regs *regs)
{
    return regs->orig_ax;
}

static inline __u64 regs_mmap_flags(const struct pt_regs *regs)
{
    return regs->r10;
}

static inline __u64 thread_pointer(const struct task_struct *task)
{
    return task->thread.fsbase;
}

#define REGISTER_ARGUMENTS 6

/* All of a function's arguments, at its entry. */
struct arguments {
    __u64 registers[REGISTER_ARGUMENTS];
    __u64 stack; /* the address of the rest */
};

static __always_inline struct arguments regs_arguments(const struct pt_regs *regs)
{
    return (struct arguments){{regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9},
                              regs->sp + sizeof(__u64)};
}

/*
 * Argument `number`, from 1 to 3, of a function or system call; 0 for any other number.
 * The barrier keeps the compiler from indexing `regs`, which the verifier forbids.
 */
static inline __u64 regs_argument(const struct pt_regs *regs, __u8 number)
{
    __u64 first = regs->di;
    __u64 second = regs->si;
    __u64 third = regs->dx;

    asm volatile("" : "+r"(first), "+r"(second), "+r"(third));
    switch (number) {
    case 1:
        return first;
    case 2:
        return second;
    case 3:
        return third;
    default:
        return 0;
    }
}
