#include "user/inject/registers.h"

#include "user/base/alloc.h"

#include <errno.h>
#include <sys/syscall.h>

/* From the kernel's linux/errno.h. A process never sees these. */
enum {
    ERESTARTSYS = 512,
    ERESTARTNOINTR = 513,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516,
};

enum { SYSCALL_INSTRUCTION_BYTES = 2, USER_CODE_SEGMENT = 0x33 };

/* As signal(7) lists them. Those on sockets fail only if the socket has a time limit. */
static const uint64_t FAIL_WHEN_STOPPED[] = {
    SYS_epoll_wait, SYS_epoll_pwait,     SYS_epoll_pwait2, SYS_semop,          SYS_semtimedop,
    SYS_read,       SYS_rt_sigtimedwait, SYS_io_getevents, SYS_io_uring_enter, SYS_readv,
    SYS_write,      SYS_writev,          SYS_accept,       SYS_accept4,        SYS_connect,
    SYS_recvfrom,   SYS_recvmsg,         SYS_recvmmsg,     SYS_sendto,         SYS_sendmsg,
    SYS_sendmmsg,   SYS_sendfile,        SYS_splice,
};

uint64_t registers_pc(const struct user_regs_struct *registers)
{
    return registers->rip;
}

uint64_t registers_sp(const struct user_regs_struct *registers)
{
    return registers->rsp;
}

void registers_set_pc(struct user_regs_struct *registers, uint64_t pc)
{
    registers->rip = pc;
}

bool registers_undo_interruption(struct user_regs_struct *registers)
{
    for (size_t i = 0; i < ARRAY_SIZE(FAIL_WHEN_STOPPED); i++) {
        if (registers->orig_rax == FAIL_WHEN_STOPPED[i] && (int64_t)registers->rax == -EINTR) {
            registers->rax = (uint64_t)-ERESTARTNOHAND;
            return true;
        }
    }
    return false;
}

void registers_restart_syscall(struct user_regs_struct *registers)
{
    uint64_t cause = (int64_t)registers->orig_rax < 0 ? 0 : -registers->rax;

    if (cause == ERESTARTSYS || cause == ERESTARTNOINTR || cause == ERESTARTNOHAND)
        registers->rax = registers->orig_rax;
    else if (cause == ERESTART_RESTARTBLOCK)
        registers->rax = SYS_restart_syscall;
    else
        return;
    registers->rip -= SYSCALL_INSTRUCTION_BYTES;
}

/* The flags follow it, and then the code segment. */
bool registers_may_be_signal_frame(const uint64_t *words, size_t count, size_t index)
{
    return index + 2 >= count || (uint16_t)words[index + 2] == USER_CODE_SEGMENT;
}
