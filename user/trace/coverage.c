#include "user/trace/coverage.h"

#include "user/base/clock.h"
#include "user/trace/pacing.h"
#include "user/trace/routes.h"

/* Just after an exec there is no allocator yet, since the loader has still to map the C library. */
static const double LOADING_SECONDS = 0.5;

static const struct {
    enum worker_counter counter;
    enum blind_kind kind;
} COUNTED_SPOTS[] = {
    {COUNT_UNKNOWN_FREES, BLIND_UNKNOWN_FREES},
    {COUNT_BLOCKS_SKIPPED, BLIND_BLOCKS_SAMPLED},
    {COUNT_BLOCKS_LOST, BLIND_BLOCKS_LOST},
    {COUNT_STACKS_LOST, BLIND_STACKS_LOST},
    {COUNT_CALLS_UNREADABLE, BLIND_CALLS_UNREADABLE},
    {COUNT_RECORDS_LOST, BLIND_CALLS_LOST},
    {COUNT_RESULTS_MISSED, BLIND_POOL_RESULTS_MISSED},
    {COUNT_MEMORY_LOST, BLIND_MAPPINGS_LOST},
};

static void add_file_spot(struct worker_facts *facts, enum blind_kind kind,
                          const struct module *module, const char *what)
{
    AUTO_FREE char *detail = what ? must_format("%s: %s", module->name, what) : NULL;

    blind_spots_add(&facts->blind_spots, kind, detail != NULL, detail);
}

static void add_allocator_name(struct worker_facts *facts, const char *name)
{
    AUTO_FREE char *earlier = facts->allocators;

    if (earlier && strstr(earlier, name))
        facts->allocators = must_strdup(earlier);
    else
        facts->allocators = earlier ? must_format("%s %s", earlier, name) : must_strdup(name);
}

void coverage_describe_module(const struct module *module, struct worker_facts *facts)
{
    vec_for_each (allocator, &module->plan.heap.allocators)
        add_allocator_name(facts, (*allocator)->name);
    add_file_spot(facts, BLIND_UNREADABLE_FILE, module, module_problem(module));
    add_file_spot(facts, BLIND_HIDDEN_ALLOCATOR, module, module->plan.hidden_allocator);
    blind_spots_add(&facts->blind_spots, BLIND_FOREIGN_CODE, module->is_foreign, NULL);
    blind_spots_add(&facts->blind_spots, BLIND_GO_HEAP, module->is_go, NULL);
    vec_for_each (pool, &module->plan.unhooked_pools)
        add_file_spot(facts, BLIND_POOL_NOT_HOOKED, module, *pool);
    if (module->plan.may_miss_returns)
        add_file_spot(facts, BLIND_PROBE_FAILED, module, "part of a function can't be decoded");
}

static void describe_absence(const struct worker *worker, struct worker_facts *facts)
{
    bool has_exited = facts->exit.reason != STILL_RUNNING;
    bool has_loaded = has_exited || !facts->seen_from_start ||
                      (!worker->is_held && clock_now() - facts->since > LOADING_SECONDS);
    bool knows_all_code =
        worker->layout && worker->layout->ref.code_epoch == worker->state.code_epoch;

    if (!facts->allocators && knows_all_code && has_loaded)
        blind_spots_add(&facts->blind_spots, BLIND_NO_ALLOCATOR, 1, NULL);
    else if (has_exited && !worker->was_probed && worker->heap_phase == HEAP_RECORDING)
        blind_spots_add(&facts->blind_spots, BLIND_WORKER_MISSED, 1, NULL);
    blind_spots_add(&facts->blind_spots, BLIND_HEAP_NOT_TRACED,
                    !tracing_is_continuous(&facts->tracing), NULL);
    blind_spots_add(&facts->blind_spots, BLIND_HEAP_SAMPLED,
                    facts->tracing.state == TRACING_SAMPLED, NULL);
    blind_spots_add(&facts->blind_spots, BLIND_POOLS_NOT_TRACED, facts->tracing.pools_are_paused,
                    NULL);
    if (!facts->seen_from_start || worker->state.heap_space != worker->state.space)
        blind_spots_add(&facts->blind_spots, BLIND_LATE_ATTACH, 1, NULL);
}

static void describe_routes(const struct worker *worker, struct worker_facts *facts)
{
    const char *refusal = worker->gating.refusal;

    pacing_describe(worker, &facts->tracing);
    blind_spots_add(&facts->blind_spots, BLIND_GATE_REFUSED, refusal != NULL, refusal);
    if (!worker->is_held && worker->gating.tries > 0 && routes_include(worker, ROUTE_PENDING))
        blind_spots_add(&facts->blind_spots, BLIND_ATTACH_GAP, 1, "it still waits for the gate");
    vec_for_each (attachment, &worker->attachments) {
        add_file_spot(facts, BLIND_GATE_REFUSED, attachment->module, attachment->obstacle);
        if (attachment->route == ROUTE_BLOCKED)
            add_file_spot(facts, BLIND_PROBE_FAILED, attachment->module,
                          "another memwatch has left it partly hooked; --inject mends that");
    }
}

void coverage_describe(const struct worker *worker, struct worker_facts *facts)
{
    worker_facts_copy(facts, &worker->facts);
    facts->heap_space = worker->state.heap_space;
    facts->unknown_frees = worker->state.counters[COUNT_UNKNOWN_FREES];
    facts->memory_records_lost = worker->state.counters[COUNT_MEMORY_LOST];
    facts->failed_allocations = worker->state.counters[COUNT_FAILED_ALLOCATIONS];
    for (size_t i = 0; i < ARRAY_SIZE(COUNTED_SPOTS); i++)
        blind_spots_add(&facts->blind_spots, COUNTED_SPOTS[i].kind,
                        worker->state.counters[COUNTED_SPOTS[i].counter], NULL);
    if (worker->layout) {
        facts->code_files = (uint32_t)worker->layout->modules.count;
        blind_spots_add_all(&facts->blind_spots, &worker->layout->problems);
        vec_for_each (module, &worker->layout->modules)
            coverage_describe_module(*module, facts);
    }
    vec_for_each (attachment, &worker->attachments)
        facts->has_cuda |= attachment->module->plan.has_cuda;
    describe_routes(worker, facts);
    describe_absence(worker, facts);
}
