/*
 * The kernel types that the BPF programs read, cut down to the fields in use.
 * CO-RE takes every offset from the running kernel's BTF, so only names and
 * types matter here. To read another field, add it to its struct.
 */
#ifndef __VMLINUX_H__
#define __VMLINUX_H__

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
    unsigned long bp;
    unsigned long r10;
    unsigned long r9;
    unsigned long r8;
    unsigned long ax;
    unsigned long cx;
    unsigned long dx;
    unsigned long si;
    unsigned long di;
    unsigned long orig_ax;
    unsigned long ip;
    unsigned long sp;
};

typedef struct {
    int counter;
} atomic_t;

struct ns_common {
    unsigned int inum;
};

struct pid_namespace {
    struct ns_common ns;
};

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct signal_struct {
    atomic_t live;
    int group_exit_code;
    unsigned int flags;
    unsigned long maxrss;
    struct mm_struct *oom_mm;
};

typedef struct spinlock {
} spinlock_t;

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

struct mm_struct {
    unsigned long start_brk;
    unsigned long brk;
    unsigned long start_stack;
    struct uprobes_state uprobes_state;
};

struct return_instance {
    unsigned long stack;
    unsigned long orig_ret_vaddr;
    struct return_instance *next;
};

struct uprobe_task {
    struct return_instance *return_instances;
};

struct thread_struct {
    unsigned long fsbase;
};

struct thread_info {
    __u32 status;
};

struct task_struct {
    struct thread_info thread_info;
    unsigned int flags;
    int pagefault_disabled;
    struct thread_struct thread;
    struct uprobe_task *utask;
    struct mm_struct *mm;
    int exit_code;
    int pid;
    int tgid;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    char comm[16];
    struct signal_struct *signal;
    spinlock_t alloc_lock;
};

#pragma clang attribute pop

/* Macros leave no trace in BTF. */
#define SIGKILL 9
#define SIGNAL_GROUP_EXIT 0x4
#define PROT_EXEC 0x4
#define PF_EXITING 0x4
#define MAP_SHARED 0x1
#define MAP_ANONYMOUS 0x20
#define MAP_LOCKED 0x2000
#define MAP_POPULATE 0x8000
#define MADV_DONTNEED 4
#define MADV_REMOVE 9
#define MADV_DONTNEED_LOCKED 24
#define MAX_ERRNO 4095
#define MAX_PID_NS_LEVEL 32

#endif
