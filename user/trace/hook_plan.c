#include "user/trace/hook_plan.h"

#include "user/elf/elf_file.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LARGEST_FUNCTION = 1 << 20,
    PADDING_BYTES = 16,
    SCANNED_AT_ONCE = 1 << 20,
};

struct planner {
    const struct allocator_match *match;
    int file;
    elf_segment_list segments;
    hook_list *hooks;
    uint64_t lowest, highest; /* of the addresses that jumps are written to */
    bool is_spoiled;
};

static bool is_matched(const struct allocator_match *match, uint64_t address)
{
    vec_for_each (function, &match->functions) {
        if (function->address == address)
            return true;
    }
    return false;
}

static bool choose_entry(const struct matched_function *function, bool is_glibc, struct hook *hook,
                         struct error *error)
{
    struct call_shape shape = function->shape;
    bool takes_only_size = shape.size_arg == 1 && !shape.count_arg && !shape.block_arg;

    *hook = (struct hook){.shape = shape, .nothrow = function->twin};
    if (function->row->twin)
        hook->entry = GATE_NEW;
    else if (shape.action == CALL_FREE)
        hook->entry = GATE_FREE;
    else if (is_glibc && strcmp(function->row->name, "malloc") == 0)
        hook->entry = GATE_INNER_MALLOC;
    else
        hook->entry = takes_only_size ? GATE_MALLOC : GATE_CALL;
    return hook->entry != GATE_NEW || (hook->nothrow != 0 && hook->nothrow != function->address) ||
           error_set(error, "can throw, and the file has no form of it that can't");
}

/* Returns how many bytes there are: the function's, and any that follow it in its segment. */
static size_t read_function(const struct planner *planner, const struct matched_function *function,
                            uint8_t *bytes)
{
    uint64_t offset;

    for (size_t size = function->size + PADDING_BYTES; size >= function->size && size > 0; size--) {
        if (elf_segments_locate(&planner->segments, function->address, size, &offset))
            return pread(planner->file, bytes, size, (off_t)offset) == (ssize_t)size ? size : 0;
    }
    return 0;
}

static bool plan_function(struct planner *planner, const struct matched_function *function,
                          struct error *error)
{
    if (function->size == 0 || function->size > LARGEST_FUNCTION)
        return error_set(error, "has no plausible size");
    AUTO_FREE uint8_t *bytes = must_calloc(1, function->size + PADDING_BYTES);
    struct code code = {function->address, bytes, read_function(planner, function, bytes)};
    struct probe_needs needs = allocator_match_needs(function->shape);
    bool is_glibc = planner->match->allocators.count == 1 &&
                    planner->match->allocators.items[0]->has_glibc_headers;
    struct hook hook;
    uint64_t target;

    if (detour_is_forwarder(&code, &target) && target != function->address &&
        is_matched(planner->match, target))
        return true;
    if (!choose_entry(function, is_glibc, &hook, error) ||
        !detour_plan(&code, function->size, needs, &hook.detour, error))
        return false;
    vec_push(planner->hooks, hook);
    planner->lowest = MIN(planner->lowest, hook.detour.jump_at);
    planner->highest = MAX(planner->highest, detour_end(&hook.detour));
    return true;
}

static bool plan_functions(struct planner *planner, bool those_that_free, struct error *error)
{
    vec_for_each (function, &planner->match->functions) {
        struct error cause;

        if ((function->shape.block_arg != 0) == those_that_free &&
            !plan_function(planner, function, &cause))
            return error_set(error, "%s %s", function->row->name, cause.message);
    }
    return true;
}

static void check_jump(uint64_t target, void *context)
{
    struct planner *planner = context;

    if (target < planner->lowest || target >= planner->highest)
        return;
    vec_for_each (hook, planner->hooks)
        planner->is_spoiled |= detour_spoils(&hook->detour, target);
}

/* A compiler moves a function's cold parts far away, and they jump back into it. */
static bool check_far_jumps(struct planner *planner, struct error *error)
{
    AUTO_FREE uint8_t *bytes = must_calloc(1, SCANNED_AT_ONCE + LONGEST_INSTRUCTION);

    vec_for_each (segment, &planner->segments) {
        for (uint64_t at = 0; at < segment->file_size; at += SCANNED_AT_ONCE) {
            struct code code = {
                segment->address + at, bytes,
                MIN(segment->file_size - at, SCANNED_AT_ONCE + LONGEST_INSTRUCTION)};

            if (pread(planner->file, bytes, code.size, (off_t)(segment->file_offset + at)) !=
                (ssize_t)code.size)
                return error_set(error, "its code can't be read");
            detour_visit_far_jumps(&code, check_jump, planner);
        }
    }
    return !planner->is_spoiled || error_set(error, "other code jumps into a prologue");
}

/* A compiler that sees both may let a caller keep values in registers that the callee spares. */
static bool check_callers(const struct allocator_match *match, Elf *elf, struct error *error)
{
    GElf_Ehdr header;
    bool is_program = !gelf_getehdr(elf, &header) || header.e_type == ET_EXEC ||
                      elf_file_find_section(elf, ".interp", &(GElf_Shdr){0});

    return !is_program || !match->allocators.items[0]->is_fallback ||
           error_set(error, "the program has an allocator of its own");
}

void hook_plan_make(struct hook_plan *plan, const struct allocator_match *match, int file)
{
    struct planner planner = {match, file, .hooks = &plan->hooks, .lowest = UINT64_MAX};
    struct error error;
    AUTO_ELF Elf *elf = elf_file_open(file, &error);

    *plan = (struct hook_plan){.is_made = true};
    if (elf)
        elf_file_code_segments(elf, &planner.segments);
    if (!elf || !check_callers(match, elf, &error) || !plan_functions(&planner, true, &error) ||
        !plan_functions(&planner, false, &error) || !check_far_jumps(&planner, &error))
        plan->problem = must_strdup(error.message);
    else if (plan->hooks.count == 0)
        plan->problem = must_strdup("its functions only jump to each other");
    if (plan->problem)
        vec_free(&plan->hooks);
    vec_free(&planner.segments);
}

void hook_plan_free(struct hook_plan *plan)
{
    vec_free(&plan->hooks);
    free(plan->problem);
}
