/* A stopped thread's registers. One file implements this for each architecture. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

uint64_t registers_pc(const struct user_regs_struct *registers);
uint64_t registers_sp(const struct user_regs_struct *registers);
void registers_set_pc(struct user_regs_struct *registers, uint64_t pc);

/*
 * A few system calls fail with EINTR after any stop. This has the kernel run such a
 * call again, unless a signal handler is due. True if it has changed anything.
 */
bool registers_undo_interruption(struct user_regs_struct *registers);

/* Does what the kernel would before resuming the thread, were no handler due. */
void registers_restart_syscall(struct user_regs_struct *registers);

/* Whether `words[index]`, of a stack, may be where a signal's frame keeps the program counter. */
bool registers_may_be_signal_frame(const uint64_t *words, size_t count, size_t index);
