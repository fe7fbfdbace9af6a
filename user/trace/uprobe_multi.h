/* uprobe_multi links (Linux 6.6), by raw system call: libbpf learnt them only in 1.3. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define UPROBE_MULTI_ATTACH_TYPE ((enum bpf_attach_type)48)

struct uprobe_request {
    int program;
    const char *path;
    const uint64_t *offsets;
    const uint64_t *cookies;
    uint32_t count;
    bool on_return;
    pid_t pid;
};

/* The link's descriptor, or -1 with errno. */
int uprobe_multi_attach(const struct uprobe_request *request);

/* Whether the kernel has these links, and their PID filter covers all threads of a process. */
bool uprobe_multi_is_sound(void);
