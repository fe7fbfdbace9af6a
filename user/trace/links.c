#include "user/trace/links.h"

#include "user/trace/uprobe_multi.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CLOSER_THREADS = 128, PERF_RETURN_PROBE = 1 };

static const struct {
    enum link_set set;
    enum uprobe_program program;
    bool on_return;
} GROUPS[PROBE_GROUPS] = {
    [PROBES_HEAP_FREES] = {LINKS_FREES, PROGRAM_HEAP_ENTRY, false},
    [PROBES_HEAP_ENTRIES] = {LINKS_ALLOCATIONS, PROGRAM_HEAP_ENTRY, false},
    [PROBES_HEAP_URETPROBES] = {LINKS_ALLOCATIONS, PROGRAM_HEAP_RETURN, true},
    [PROBES_HEAP_RETS] = {LINKS_ALLOCATIONS, PROGRAM_HEAP_RETURN, false},
    [PROBES_RECORDER_ENTRIES] = {LINKS_CALLS, PROGRAM_RECORDER, false},
    [PROBES_RECORDER_URETPROBES] = {LINKS_CALLS, PROGRAM_RECORDER, true},
    [PROBES_RECORDER_EXITS] = {LINKS_CALLS, PROGRAM_RECORDER, false},
};

static bool read_uprobe_event_type(uint32_t *type)
{
    char text[16] = "";
    AUTO_CLOSE int fd = open("/sys/bus/event_source/devices/uprobe/type", O_RDONLY | O_CLOEXEC);

    if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0)
        return false;
    *type = (uint32_t)strtoul(text, NULL, 10);
    return true;
}

static int attach_perf_event(const struct uprobe_request *request, uint32_t type, size_t index)
{
    /*
     * Never set `inherit`: the kernel would read the path from the
     * target, whose fork would fail.
     */
    struct perf_event_attr attributes = {
        .type = type,
        .size = sizeof(attributes),
        .config = request->on_return ? PERF_RETURN_PROBE : 0,
        .uprobe_path = (uintptr_t)request->path,
        .probe_offset = request->offsets[index],
    };
    AUTO_CLOSE int event =
        (int)syscall(SYS_perf_event_open, &attributes, request->pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0)
        return -1;

    LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = request->cookies[index]);
    return bpf_link_create(request->program, event, BPF_PERF_EVENT, &options);
}

static bool keep_link(link_list *links, int link)
{
    if (link >= 0)
        vec_push(links, link);
    return link >= 0;
}

static bool attach_list(struct uprobe_request request, const struct probe_list *list,
                        bool as_perf_events, link_list *links)
{
    uint32_t type;

    request.offsets = list->offsets.items;
    request.cookies = list->cookies.items;
    request.count = (uint32_t)list->offsets.count;
    if (request.count == 0)
        return true;
    if (!as_perf_events)
        return keep_link(links, uprobe_multi_attach(&request));

    bool attached = read_uprobe_event_type(&type);
    for (size_t i = 0; attached && i < request.count; i++)
        attached = keep_link(links, attach_perf_event(&request, type, i));
    return attached;
}

/* uprobe_multi finds the process's memory through its leader, and so needs that alive. */
bool links_are_perf_events(const struct kernel *kernel, pid_t pid, pid_t anchor)
{
    return !kernel->has_multi || anchor != pid;
}

bool links_attach(const struct kernel *kernel, const struct probe_plan *plan, enum link_set set,
                  struct link_target target, link_list *links)
{
    /* To the kernel, PID 0 means every process. */
    if (target.anchor <= 0) {
        errno = ESRCH;
        return false;
    }
    bool perf = links_are_perf_events(kernel, target.pid, target.anchor);
    const int *programs = perf ? kernel->perf : kernel->multi;
    bool attached = true;
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", target.file);
    for (enum probe_group group = 0; attached && group < PROBE_GROUPS; group++) {
        struct uprobe_request request = {programs[GROUPS[group].program], path,
                                         .on_return = GROUPS[group].on_return,
                                         .pid = target.anchor};
        if (GROUPS[group].set == set)
            attached = attach_list(request, &plan->groups[group], perf, links);
    }
    return attached;
}

struct job_pool *links_create_closer(void)
{
    return job_pool_create("mw-detach", MOST_CLOSER_THREADS);
}

static void close_link(void *link)
{
    close((int)(intptr_t)link);
}

void links_close(link_list *links, struct job_pool *closer)
{
    vec_for_each (link, links)
        job_pool_submit(closer, close_link, (void *)(intptr_t)*link);
    vec_free(links);
}
