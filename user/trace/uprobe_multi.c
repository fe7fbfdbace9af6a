#include "user/trace/uprobe_multi.h"

#include "user/base/alloc.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RETURN_FLAG = 1 };

/* The kernel's union bpf_attr, as BPF_LINK_CREATE reads it for this attach type. */
struct link_attributes {
    uint32_t program;
    uint32_t target;
    uint32_t attach_type;
    uint32_t link_flags;
    uint64_t path;
    uint64_t offsets;
    uint64_t semaphore_offsets;
    uint64_t cookies;
    uint32_t count;
    uint32_t flags;
    uint32_t pid;
    uint32_t padding;
};

int uprobe_multi_attach(const struct uprobe_request *request)
{
    struct link_attributes attributes = {
        .program = (uint32_t)request->program,
        .attach_type = UPROBE_MULTI_ATTACH_TYPE,
        .path = (uintptr_t)request->path,
        .offsets = (uintptr_t)request->offsets,
        .cookies = (uintptr_t)request->cookies,
        .count = request->count,
        .flags = request->on_return ? RETURN_FLAG : 0,
        .pid = (uint32_t)request->pid,
    };

    return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));
}

/* Asks to probe a directory, which always fails, and returns the reason. */
static int refusal_for(int program, pid_t pid)
{
    const uint64_t offset = 0;
    struct uprobe_request request = {program, "/", &offset, .count = 1, .pid = pid};
    AUTO_CLOSE int link = uprobe_multi_attach(&request);

    return link < 0 ? errno : 0;
}

bool uprobe_multi_is_sound(void)
{
    const struct bpf_insn return_zero[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = UPROBE_MULTI_ATTACH_TYPE);
    AUTO_CLOSE int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual BSD/GPL", return_zero,
                                           ARRAY_SIZE(return_zero), &options);

    /* Commit 46ba0e49b642 mended the filter, and also began to refuse a negative PID up front. */
    return program >= 0 && refusal_for(program, getpid()) == EBADF &&
           refusal_for(program, -1) == EINVAL;
}
