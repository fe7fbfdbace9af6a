#include "user/trace/probe_plan.h"

#include "user/elf/probe_sites.h"
#include "user/trace/allocator_match.h"

static void add_probe(struct probe_list *list, const struct code_reader *reader, uint64_t address,
                      uint64_t cookie)
{
    uint64_t offset;

    if (!elf_segments_locate(&reader->segments, address, 1, &offset))
        return;
    vec_push(&list->offsets, offset);
    vec_push(&list->cookies, cookie);
}

static struct probe_needs needs_of(struct call_shape shape)
{
    unsigned arguments =
        1U << shape.size_arg | 1U << shape.count_arg | 1U << shape.block_arg | 1U << shape.out_arg;

    return (struct probe_needs){arguments & ~1U, .stack_pointer = shape.action != CALL_FREE};
}

/* An exception that unwinds through a uretprobe aborts the process, even if it is caught above. */
static bool takes_uretprobe(struct call_shape shape)
{
    return shape.action == CALL_ALLOCATE || shape.action == CALL_RESIZE_IN_PLACE;
}

static void plan_entries(struct probe_plan *plan, const struct code_reader *reader,
                         const struct allocator_match *match)
{
    vec_for_each (function, &match->functions) {
        uint64_t site =
            probe_sites_entry(reader, function->address, function->size, needs_of(function->shape));

        add_probe(&plan->entries, reader, site, (union call_cookie){function->shape}.bits);
        if (takes_uretprobe(function->shape))
            add_probe(&plan->uretprobes, reader, site, RETURN_BY_URETPROBE);
    }
}

static void plan_ret_instructions(struct probe_plan *plan, const struct code_reader *reader,
                                  const struct allocator_match *match)
{
    address_list self_reporting = {0};
    address_list returns = {0};

    vec_for_each (function, &match->functions) {
        if (takes_uretprobe(function->shape))
            vec_push(&self_reporting, function->address);
    }
    vec_for_each (function, &match->functions) {
        if (function->shape.action == CALL_ALLOCATE_OR_THROW &&
            !probe_sites_returns(reader, function->address, &self_reporting, &returns))
            plan->may_miss_returns = true;
    }
    vec_for_each (site, &returns)
        add_probe(&plan->ret_instructions, reader, *site, RETURN_BY_RET_INSTRUCTION);
    vec_free(&self_reporting);
    vec_free(&returns);
}

void probe_plan_make(struct probe_plan *plan, Elf *elf, Elf *debug)
{
    struct allocator_match match = {0};

    allocator_match_find(&match, elf, debug);
    *plan = (struct probe_plan){.hidden_allocator = allocator_match_hidden(&match, elf)};
    vec_for_each (allocator, &match.allocators)
        vec_push(&plan->allocators, (*allocator)->name);

    if (match.functions.count > 0) {
        struct code_reader reader;
        code_reader_init(&reader, elf);
        plan_entries(plan, &reader, &match);
        plan_ret_instructions(plan, &reader, &match);
        code_reader_free(&reader);
    }
    allocator_match_free(&match);
}

static void probe_list_free(struct probe_list *list)
{
    vec_free(&list->offsets);
    vec_free(&list->cookies);
}

void probe_plan_free(struct probe_plan *plan)
{
    vec_free(&plan->allocators);
    probe_list_free(&plan->entries);
    probe_list_free(&plan->uretprobes);
    probe_list_free(&plan->ret_instructions);
}
