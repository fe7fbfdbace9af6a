#include "user/trace/probe_plan.h"

#include "user/elf/probe_sites.h"
#include "user/inject/image.h"
#include "user/trace/call_match.h"

struct planner {
    struct probe_plan *plan;
    struct code_reader reader;
    address_list with_uretprobe; /* functions that report their own result */
};

static void add_probe(struct planner *planner, enum probe_group group, uint64_t address,
                      uint64_t cookie)
{
    struct probe_list *list = &planner->plan->groups[group];
    uint64_t offset;

    if (!elf_segments_locate(&planner->reader.segments, address, 1, &offset))
        return;
    if (group != PROBES_HEAP_URETPROBES && group != PROBES_RECORDER_URETPROBES &&
        probe_sites_is_stepped(&planner->reader, address))
        cookie |= COOKIE_IS_STEPPED;
    vec_push(&list->offsets, offset);
    vec_push(&list->cookies, cookie);
}

/* An exception that unwinds through a uretprobe aborts the process, even if it is caught above. */
static bool takes_uretprobe(struct call_shape shape)
{
    return shape.action == CALL_ALLOCATE || shape.action == CALL_RESIZE_IN_PLACE;
}

static void plan_heap_entry(struct planner *planner, const struct matched_function *function)
{
    uint64_t site = probe_sites_entry(&planner->reader, function->address, function->size,
                                      allocator_match_needs(function->shape));

    add_probe(planner, function->shape.block_arg ? PROBES_HEAP_FREES : PROBES_HEAP_ENTRIES, site,
              (union call_cookie){function->shape}.bits);
    if (takes_uretprobe(function->shape)) {
        add_probe(planner, PROBES_HEAP_URETPROBES, site, RETURN_BY_URETPROBE);
        vec_push(&planner->with_uretprobe, function->address);
    }
}

/* A tail jump out of operator new needs no probe: it ends in a function that has its own. */
static void plan_heap(struct planner *planner, Elf *elf, Elf *debug)
{
    struct allocator_match *match = &planner->plan->heap;
    struct exit_sites exits = {0};

    allocator_match_find(match, elf, debug);
    planner->plan->hidden_allocator = allocator_match_hidden(match, elf);
    vec_for_each (function, &match->functions)
        plan_heap_entry(planner, function);
    vec_for_each (function, &match->functions) {
        if (function->shape.action == CALL_ALLOCATE_OR_THROW)
            probe_sites_exits(&planner->reader, function->address, &planner->with_uretprobe,
                              &exits);
    }
    vec_for_each (address, &exits.returns)
        add_probe(planner, PROBES_HEAP_RETS, *address, RETURN_BY_RET_INSTRUCTION);
    planner->plan->may_miss_returns |= exits.may_be_incomplete;
    exit_sites_free(&exits);
}

static struct probe_needs needs_of_recipe(const struct recipe *recipe)
{
    struct probe_needs needs = {.frame = true};

    for (size_t field = 0; field < RECORD_FIELDS; field++) {
        if (recipe->fields[field].source <= MAX_ARGUMENT)
            needs.arguments |= (1U << recipe->fields[field].source) & ~1U;
    }
    return needs;
}

static uint64_t cookie_of(enum record_site site)
{
    return (uint64_t)site << SITE_COOKIE_SHIFT;
}

static void plan_recorder_entry(struct planner *planner, const struct matched_call *function,
                                const struct registered_call *call)
{
    struct probe_plan *plan = planner->plan;
    uint64_t site = probe_sites_entry(&planner->reader, function->address, function->size,
                                      needs_of_recipe(&call->recipe));

    add_probe(planner, PROBES_RECORDER_ENTRIES, site, function->number);
    if (call->recipe.moment == RECORD_AT_URETPROBE) {
        add_probe(planner, PROBES_RECORDER_URETPROBES, site, cookie_of(SITE_URETPROBE));
        vec_push(&planner->with_uretprobe, function->address);
    }
    if (call->pool)
        vec_push(&plan->pools, call->pool);
    else
        plan->has_cuda = true;
}

/*
 * Two probes on one instruction run in no certain order, so an
 * entry that is also an exit says both.
 */
static void add_exit(struct planner *planner, uint64_t address, enum record_site site)
{
    struct probe_list *entries = &planner->plan->groups[PROBES_RECORDER_ENTRIES];
    uint64_t offset = 0;

    elf_segments_locate(&planner->reader.segments, address, 1, &offset);
    for (size_t i = 0; i < entries->offsets.count; i++) {
        if (entries->offsets.items[i] == offset) {
            entries->cookies.items[i] |= cookie_of(site);
            return;
        }
    }
    add_probe(planner, PROBES_RECORDER_EXITS, address, cookie_of(site));
}

static void plan_recorder(struct planner *planner, const struct registry *registry, Elf *elf,
                          Elf *debug)
{
    struct call_match match = {0};
    struct exit_sites exits = {0};

    call_match_find(&match, registry, elf, debug);
    vec_for_each (name, &match.unhooked_pools)
        vec_push(&planner->plan->unhooked_pools, *name);
    vec_for_each (function, &match.calls)
        plan_recorder_entry(planner, function, &registry->calls.items[function->number]);
    vec_for_each (function, &match.calls) {
        if (registry->calls.items[function->number].recipe.moment == RECORD_AT_RET)
            probe_sites_exits(&planner->reader, function->address, &planner->with_uretprobe,
                              &exits);
    }
    vec_for_each (address, &exits.returns)
        add_exit(planner, *address, SITE_RET);
    vec_for_each (address, &exits.jumps_to_new)
        add_exit(planner, *address, SITE_JUMP_TO_NEW);
    vec_for_each (address, &exits.jumps_away)
        add_exit(planner, *address, SITE_JUMP_AWAY);
    planner->plan->may_miss_returns |= exits.may_be_incomplete;
    exit_sites_free(&exits);
    call_match_free(&match);
}

void probe_plan_make(struct probe_plan *plan, const struct registry *registry, Elf *elf, Elf *debug)
{
    struct planner planner = {.plan = plan};

    *plan = (struct probe_plan){0};
    code_reader_init(&planner.reader, elf);
    plan_heap(&planner, elf, debug);
    plan_recorder(&planner, registry, elf, debug);
    code_reader_free(&planner.reader);
    vec_free(&planner.with_uretprobe);
}

static void add_gate_probe(struct probe_list *list, enum gate_symbol symbol, uint64_t cookie)
{
    vec_push(&list->offsets, gate_image_address(symbol));
    vec_push(&list->cookies, cookie);
}

void probe_plan_make_for_gate(struct probe_plan *plan)
{
    *plan = (struct probe_plan){.is_gate = true};
    add_gate_probe(&plan->groups[PROBES_HEAP_FREES], GATE_RELEASED,
                   (union call_cookie){{.action = CALL_GATE_RELEASE}}.bits);
    add_gate_probe(&plan->groups[PROBES_HEAP_RETS], GATE_SAMPLED, RETURN_BY_GATE);
}

bool probe_plan_is_empty(const struct probe_plan *plan)
{
    return plan->groups[PROBES_HEAP_FREES].offsets.count == 0 &&
           plan->groups[PROBES_HEAP_ENTRIES].offsets.count == 0 &&
           plan->groups[PROBES_RECORDER_ENTRIES].offsets.count == 0;
}

void probe_plan_free(struct probe_plan *plan)
{
    for (size_t group = 0; group < PROBE_GROUPS; group++) {
        vec_free(&plan->groups[group].offsets);
        vec_free(&plan->groups[group].cookies);
    }
    allocator_match_free(&plan->heap);
    vec_free(&plan->pools);
    vec_free(&plan->unhooked_pools);
}
