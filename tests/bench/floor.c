/*
 * Usage: floor PID. Puts empty BPF programs on the instructions that memwatch would probe in that
 * process, until a signal ends it. What the process then pays is the kernel's traps alone.
 */
#include "user/trace/links.h"
#include "user/trace/modules.h"
#include "user/trace/uprobe_multi.h"

#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

static int load_empty_program(enum bpf_attach_type attach_type)
{
    const struct bpf_insn return_zero[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type);
    int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, "floor", "Dual BSD/GPL", return_zero,
                                ARRAY_SIZE(return_zero), &options);

    if (program < 0)
        err(1, "can't load a BPF program");
    return program;
}

static struct kernel load_empty_programs(void)
{
    struct kernel kernel = {.has_multi = uprobe_multi_is_sound()};
    int program = load_empty_program(kernel.has_multi ? UPROBE_MULTI_ATTACH_TYPE : 0);

    for (size_t i = 0; i < UPROBE_PROGRAMS; i++)
        kernel.perf[i] = kernel.multi[i] = program;
    return kernel;
}

static void attach(const struct kernel *kernel, const struct module *module, pid_t pid,
                   link_list *links)
{
    static const enum link_set SETS[] = {LINKS_FREES, LINKS_ALLOCATIONS, LINKS_CALLS};
    struct link_target target = {pid, pid, module->fd};

    for (size_t i = 0; i < ARRAY_SIZE(SETS); i++) {
        if (!links_attach(kernel, &module->plan, SETS[i], target, links))
            err(1, "can't probe %s", module->name);
    }
}

int main(int argc, char **argv)
{
    pid_t pid = argc == 2 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
    code_mapping_list mappings = {0};
    struct registry registry;
    link_list links = {0};

    if (pid <= 0 || !maps_read_code(pid, &mappings))
        errx(2, "usage: floor PID, of a running process");
    registry_init(&registry, &(pool_spec_list){0});
    struct kernel kernel = load_empty_programs();
    struct modules *modules = modules_create(NULL, &registry);

    vec_for_each (mapping, &mappings) {
        const struct module *module = modules_acquire(modules, pid, mapping);

        /* A file may have several mappings, and its probes cover them all. */
        if (module && module->users == 1)
            attach(&kernel, module, pid, &links);
    }
    if (links.count == 0)
        errx(1, "PID %d has nothing to probe", pid);
    warnx("watching PID %d", pid);
    return pause();
}
