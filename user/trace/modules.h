/*
 * The files that workers have mapped as code. Each is opened once and kept
 * open, so that it can be probed and named after it is deleted or its process
 * has gone. Thread-safe.
 */
#pragma once

#include "user/base/hash.h"
#include "user/base/stack.h"
#include "user/elf/elf_file.h"
#include "user/proc/maps.h"
#include "user/runtime/runtime_file.h"
#include "user/symbolize/native.h"
#include "user/trace/codes.h"
#include "user/trace/hook_plan.h"
#include "user/trace/probe_plan.h"
#include "user/trace/unwind_table.h"

/* With size and time, since a library can be rebuilt in place. */
struct file_identity {
    dev_t device;
    ino_t inode;
    off_t size;
    struct timespec modified;
};

struct module {
    char *name;
    int fd;
    char *problem; /* why it can't be used at all, or NULL */
    bool is_foreign;
    bool is_go;
    struct debug_files debug;
    elf_segment_list segments;
    struct probe_plan plan;
    struct runtime_file runtime;

    /* The first file seen with the same build ID, often itself. Its table and names serve all. */
    struct module *original;
    uint32_t id;

    /* The rest is private to modules.c. */
    struct file_identity identity;
    struct build_id build_id;
    struct unwind_table table;
    struct hook_plan hooks;
    struct native_symbolizer *symbolizer;
    atomic_uint users;
    unsigned idle_rounds;
    UT_hash_handle hh;
    UT_hash_handle by_id;
};

typedef VEC(struct module *) module_list;

struct modules;

/* Without a kernel, files are only examined, and no tables are built. */
struct modules *modules_create(const struct kernel *kernel, const struct registry *registry);

/* Starts to take in the code that lies in no file, which naming a stack needs. */
bool modules_follow_codes(struct modules *modules, struct error *error);
struct codes *modules_codes(struct modules *modules);

/* Takes NULL. */
void modules_destroy(struct modules *modules);

/* The module behind a mapping, retained; a new one starts to build its table. NULL with errno. */
struct module *modules_acquire(struct modules *modules, pid_t thread,
                               const struct code_mapping *mapping);

struct module *module_retain(struct module *module);
void module_release(struct module *module);

/* Why it can't be used or unwound through, or NULL. */
const char *module_problem(const struct module *module);

/* Of a file with an allocator. The first call makes it, so only one thread at a time may call. */
const struct hook_plan *module_hooks(struct module *module);

/* Tables that are not built yet. */
size_t modules_pending(struct modules *modules);
void modules_wait(struct modules *modules);

/* Only one thread may call these three. */

/*
 * Appends the modules with an id above `*last_id`, and advances that.
 * They stay valid until the next trim.
 */
void modules_list_since(struct modules *modules, uint32_t *last_id, module_list *list);

/* Appends the names of a frame as BPF encodes it. They remain the module's. False if unknown. */
bool modules_name_frame(struct modules *modules, uint64_t frame, frame_list *frames);

/* Closes long-unused modules. Call it after naming all live stacks, which may need them. */
void modules_trim(struct modules *modules);
