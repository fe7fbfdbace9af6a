#include "user/trace/modules.h"

#include "user/base/clock.h"
#include "user/base/job_pool.h"
#include "user/base/text.h"
#include "user/base/thread.h"
#include "user/inject/image.h"

#include <errno.h>

enum {
    /* More than there may be cores, so that a small library needn't wait behind a large one. */
    TABLE_THREADS = 4,
    /* Unused modules are kept a while, for the next short-lived worker with the same libraries. */
    MOST_IDLE_MODULES = 256,
    MOST_IDLE_ROUNDS = 600,
    /* By then every stack through a module has either been named or died. */
    FEWEST_IDLE_ROUNDS = 2,
};

struct modules {
    const struct kernel *kernel;
    const struct registry *registry;
    struct codes *codes;
    struct job_pool *builders;
    atomic_bool cancelled;

    pthread_mutex_t lock;
    struct module *by_identity;
    struct module *by_id;
    uint32_t last_id;
};

struct modules *modules_create(const struct kernel *kernel, const struct registry *registry)
{
    struct modules *modules = must_calloc(1, sizeof(*modules));

    modules->kernel = kernel;
    modules->registry = registry;
    modules->builders = job_pool_create("mw-tables", TABLE_THREADS);
    pthread_mutex_init(&modules->lock, NULL);
    return modules;
}

static void module_destroy(struct module *module)
{
    native_symbolizer_destroy(module->symbolizer);
    debug_files_close(&module->debug);
    close_pointee(&module->fd);
    probe_plan_free(&module->plan);
    hook_plan_free(&module->hooks);
    runtime_file_free(&module->runtime);
    vec_free(&module->segments);
    free(module->table.problem);
    free(module->problem);
    free(module->name);
    free(module);
}

void modules_destroy(struct modules *modules)
{
    if (!modules)
        return;
    modules->cancelled = true;
    job_pool_destroy(modules->builders);
    codes_destroy(modules->codes);
    HASH_CLEAR(by_id, modules->by_id);
    hash_destroy(modules->by_identity, module_destroy);
    free(modules);
}

struct module *module_retain(struct module *module)
{
    atomic_fetch_add(&module->users, 1);
    return module;
}

void module_release(struct module *module)
{
    atomic_fetch_sub(&module->users, 1);
}

const char *module_problem(const struct module *module)
{
    const struct unwind_table *table = &module->original->table;

    return module->problem || table->is_building ? module->problem : table->problem;
}

const struct hook_plan *module_hooks(struct module *module)
{
    if (!module->hooks.is_made)
        hook_plan_make(&module->hooks, &module->plan.heap, module->fd);
    return &module->hooks;
}

/* Stripping keeps a build ID but changes the symbols, so sizes must agree too. */
static struct module *find_original(struct modules *modules, const struct module *copy)
{
    hash_for_each (module, modules->by_identity) {
        if (copy->build_id.length > 0 && module->original == module &&
            module->identity.size == copy->identity.size &&
            (module->debug.separate >= 0 || copy->debug.separate < 0) &&
            memcmp(&module->build_id, &copy->build_id, sizeof(copy->build_id)) == 0)
            return module;
    }
    return NULL;
}

static void start_table(struct modules *modules, struct module *module)
{
    module->table = (struct unwind_table){
        .kernel = modules->kernel,
        .cancelled = &modules->cancelled,
        .module = module->id,
        .fd = module->fd,
        .is_building = true,
    };
    job_pool_submit(modules->builders, unwind_table_build, &module->table);
}

static void read_file(struct modules *modules, struct module *module, pid_t thread,
                      const char *path)
{
    struct error error;
    AUTO_ELF Elf *elf = elf_file_open(module->fd, &error);
    if (!elf) {
        module->is_foreign = elf_file_is_foreign(module->fd);
        if (elf_file_has_magic(module->fd) && !module->is_foreign)
            module->problem = must_strdup(error.message);
        return;
    }
    AUTO_CLOSE int root = maps_open_root(thread);
    elf_file_code_segments(elf, &module->segments);
    module->is_go = elf_file_find_section(elf, ".go.buildinfo", &(GElf_Shdr){0});
    module->build_id = elf_file_build_id(elf);
    module->debug = debug_files_find(elf, root, path);

    struct module *original = find_original(modules, module);
    if (original)
        module->original = module_retain(original);
    else if (modules->kernel)
        start_table(modules, module);

    /* From this very file: another's offsets could put a breakpoint inside an instruction. */
    AUTO_ELF Elf *debug =
        module->debug.separate >= 0 ? elf_file_open(module->debug.separate, &error) : NULL;
    if (gate_image_is_named(module->name) && gate_image_is_in(module->fd))
        probe_plan_make_for_gate(&module->plan);
    else
        probe_plan_make(&module->plan, modules->registry, elf, debug);
    runtime_file_read(&module->runtime, elf);
}

static struct file_identity identity_of(const struct stat *status)
{
    return (struct file_identity){status->st_dev, status->st_ino, status->st_size, status->st_mtim};
}

static struct module *open_module(struct modules *modules, pid_t thread,
                                  const struct code_mapping *mapping, struct file_identity identity)
{
    struct stat status;
    AUTO_CLOSE int fd = maps_open_file(thread, mapping);
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    if (status.st_ino != identity.inode) {
        errno = ENOENT; /* another file has taken the mapping's place */
        return NULL;
    }
    struct module *module = must_calloc(1, sizeof(*module));
    *module = (struct module){
        .name = must_strdup(path_basename(mapping->path)),
        .fd = take_fd(&fd),
        .original = module,
        .id = modules->last_id = modules->last_id % MAX_MODULE_ID + 1,
        .identity = identity,
        .debug = {-1, -1},
    };
    read_file(modules, module, thread, mapping->path);
    module->symbolizer = native_symbolizer_create(module->name, module->fd, module->debug);
    hash_add(modules->by_identity, identity, module);
    HASH_ADD(by_id, modules->by_id, id, sizeof(module->id), module);
    return module;
}

struct module *modules_acquire(struct modules *modules, pid_t thread,
                               const struct code_mapping *mapping)
{
    struct stat status;
    if (!maps_stat_file(thread, mapping, &status))
        return NULL;

    LOCK_SCOPE(&modules->lock);
    struct file_identity identity = identity_of(&status);
    struct module *module = hash_find(modules->by_identity, identity);
    if (!module)
        module = open_module(modules, thread, mapping, identity);
    if (!module)
        return NULL;
    module->idle_rounds = 0;
    return module_retain(module);
}

bool modules_follow_codes(struct modules *modules, struct error *error)
{
    modules->codes = codes_create(modules->kernel);
    return modules->codes || error_set_exhausted(error, "name Python and JVM frames", errno);
}

struct codes *modules_codes(struct modules *modules)
{
    return modules->codes;
}

size_t modules_pending(struct modules *modules)
{
    return job_pool_unfinished(modules->builders);
}

void modules_wait(struct modules *modules)
{
    job_pool_wait(modules->builders);
}

void modules_list_since(struct modules *modules, uint32_t *last_id, module_list *list)
{
    LOCK_SCOPE(&modules->lock);
    hash_for_each (module, modules->by_identity) {
        if (module->id > *last_id)
            vec_push(list, module);
    }
    *last_id = modules->last_id;
}

static struct module *find_by_id(struct modules *modules, uint32_t id)
{
    LOCK_SCOPE(&modules->lock);
    struct module *module;

    HASH_FIND(by_id, modules->by_id, &id, sizeof(id), module);
    return module;
}

bool modules_name_frame(struct modules *modules, uint64_t frame, frame_list *frames)
{
    struct module *module =
        frame & FRAME_OUTSIDE_MODULES ? NULL : find_by_id(modules, frame >> FRAME_ADDRESS_BITS);

    if (module)
        native_symbolizer_name(module->symbolizer, (uint32_t)frame, frames);
    return module;
}

static void evict(struct modules *modules, struct module *module)
{
    if (module->original != module)
        module_release(module->original);
    if (module->table.kernel)
        unwind_table_unload(&module->table);
    hash_remove(modules->by_identity, module);
    hash_remove_by(by_id, modules->by_id, module);
    module_destroy(module);
}

void modules_trim(struct modules *modules)
{
    LOCK_SCOPE(&modules->lock);
    size_t kept = 0;

    hash_for_each (module, modules->by_identity) {
        native_symbolizer_rest(module->symbolizer, clock_now());
        if (module->users > 0 || module->table.is_building) {
            module->idle_rounds = 0;
            continue;
        }
        unsigned allowed = kept < MOST_IDLE_MODULES ? MOST_IDLE_ROUNDS : FEWEST_IDLE_ROUNDS;
        if (++module->idle_rounds > allowed)
            evict(modules, module);
        else
            kept++;
    }
}
