#include "user/inject/graft.h"

#include "user/inject/errand.h"
#include "user/inject/gate_memory.h"
#include "user/inject/hole.h"
#include "user/inject/registers.h"
#include "user/inject/stubs.h"
#include "user/proc/maps.h"
#include "user/proc/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A signal handler that is deeper than this below its frame goes unnoticed. */
enum { SEARCHED_STACK_BYTES = 32768 };

struct work {
    struct graft graft;
    struct stub_places places;
    struct stub *stubs; /* one for each hook */
    bool maps_stubs;
    bool maps_gate;
};

static void work_free(struct work *work)
{
    free(work->stubs);
}

static size_t stubs_size(const struct graft *graft)
{
    return roundup(graft->hooks->count * STUB_BYTES, (size_t)getpagesize());
}

static bool make_stubs(struct work *work, uint64_t stubs, uint64_t gate)
{
    const hook_list *hooks = work->graft.hooks;
    bool is_made = stubs != 0;

    work->places = (struct stub_places){work->graft.bias, stubs, gate};
    work->stubs = must_realloc(work->stubs, hooks->count, sizeof(*work->stubs));
    for (size_t i = 0; is_made && i < hooks->count; i++)
        is_made = stub_make(&work->stubs[i], &hooks->items[i], i, work->places);
    return is_made;
}

/* Another file may have come to lie at the same address, so every byte must agree. */
static bool find_old_stubs(struct work *work)
{
    const struct graft *graft = &work->graft;
    uint64_t stubs = graft->gate ? gate_find_stubs(graft->thread, graft->gate, graft->bias) : 0;
    AUTO_FREE uint8_t *found = must_calloc(graft->hooks->count, STUB_BYTES);
    bool agrees = make_stubs(work, stubs, graft->gate) &&
                  memory_read(graft->thread, stubs, found, graft->hooks->count * STUB_BYTES);

    for (size_t i = 0; agrees && i < graft->hooks->count; i++)
        agrees = memcmp(found + i * STUB_BYTES, work->stubs[i].code, STUB_BYTES) == 0;
    return agrees;
}

static uint64_t jump_address(const struct work *work, size_t index)
{
    return work->graft.bias + work->graft.hooks->items[index].detour.jump_at;
}

enum site_state { SITE_ORIGINAL, SITE_PROBED, SITE_HOOKED, SITE_GONE, SITE_STRANGE };

/* How many of the functions are in each state. */
struct census {
    size_t counts[SITE_STRANGE + 1];
};

static enum site_state site_state_of(const struct work *work, size_t index)
{
    const struct hook *hook = &work->graft.hooks->items[index];
    uint8_t found[DETOUR_JUMP_BYTES];

    if (!memory_read(work->graft.thread, jump_address(work, index), found, sizeof(found)))
        return SITE_GONE;
    if (memcmp(found, hook->detour.overwritten, sizeof(found)) == 0)
        return SITE_ORIGINAL;
    if (!work->maps_stubs && memcmp(found, work->stubs[index].jump, sizeof(found)) == 0)
        return SITE_HOOKED;
    return stub_is_absent(hook, found) ? SITE_PROBED : SITE_STRANGE;
}

static struct census take_census(const struct work *work)
{
    struct census census = {0};

    for (size_t i = 0; i < work->graft.hooks->count; i++)
        census.counts[site_state_of(work, i)]++;
    return census;
}

static struct work work_on(const struct graft *graft)
{
    struct work work = {*graft, .maps_gate = graft->gate == 0};

    work.maps_stubs = !find_old_stubs(&work);
    return work;
}

enum graft_state graft_inspect(const struct graft *graft)
{
    CLEANUP(work_free) struct work work = work_on(graft);
    struct census census = take_census(&work);

    if (census.counts[SITE_GONE] > 0)
        return GRAFT_UNREADABLE;
    if (census.counts[SITE_HOOKED] == graft->hooks->count)
        return GRAFT_WHOLE;
    return census.counts[SITE_HOOKED] + census.counts[SITE_STRANGE] ? GRAFT_PARTIAL : GRAFT_ABSENT;
}

static enum outcome check_sites(const struct work *work, struct error *error)
{
    struct census census = take_census(work);

    if (census.counts[SITE_GONE] > 0)
        return NOT_NOW(error, "its allocator's code can't be read");
    if (census.counts[SITE_STRANGE] > 0)
        return NOT_NOW(error, "something else has changed its allocator's code");
    if (census.counts[SITE_PROBED] > 0)
        return NOT_NOW(error, "something else has probes on its allocator");
    return OUTCOME_DONE;
}

/* The stubs come first, and the gate after them, so that a direct jump reaches it. */
static enum outcome choose_places(struct work *work, struct error *error)
{
    const struct graft *graft = &work->graft;
    uint64_t size = stubs_size(graft) + (work->maps_gate ? gate_size() : 0);
    uint64_t hole = hole_find(graft->thread, size, jump_address(work, 0), STUB_REACH);

    if (!make_stubs(work, hole, work->maps_gate ? hole + stubs_size(graft) : graft->gate))
        return NOT_NOW(error, "it has no free addresses near its allocator");
    return OUTCOME_DONE;
}

static struct errand_call mapping_of(uint64_t address, uint64_t size, int protection, int kind)
{
    return (struct errand_call){SYS_mmap,
                                {address, size, (uint64_t)protection,
                                 (uint64_t)kind | MAP_PRIVATE | MAP_FIXED_NOREPLACE | GATE_MAP_MARK,
                                 UINT64_MAX},
                                kind == MAP_ANONYMOUS ? 0 : CALL_TAKES_FD_FIFTH};
}

/* Uprobes need a file. It is mapped while empty, so that no descriptor can be left open. */
static struct errand errand_for(const struct work *work)
{
    uint64_t gate = work->places.gate;
    uint64_t memory = gate + GATE_CODE_BYTES;
    uint64_t wiped = memory + offsetof(struct gate_memory, threads);

    return (struct errand){
        work->graft.room,
        GATE_NAME,
        {mapping_of(work->places.stubs, stubs_size(&work->graft), PROT_READ | PROT_EXEC,
                    MAP_ANONYMOUS),
         mapping_of(memory, gate + gate_size() - memory, PROT_READ | PROT_WRITE, MAP_ANONYMOUS),
         {SYS_madvise, {wiped, gate + gate_size() - wiped, MADV_WIPEONFORK}, 0},
         {SYS_memfd_create, {0, MFD_CLOEXEC}, CALL_TAKES_TEXT | CALL_GIVES_FD},
         mapping_of(gate, GATE_CODE_BYTES, PROT_READ | PROT_EXEC, MAP_FILE),
         {SYS_close, {0}, CALL_TAKES_FD_FIRST | CALL_IS_CLEAN_UP}},
        work->maps_gate ? MOST_ERRAND_CALLS : 1};
}

static bool fill_gate(const struct work *work)
{
    struct code_mapping mapping = {work->places.gate, .end = work->places.gate + GATE_CODE_BYTES};
    AUTO_CLOSE int file = maps_open_to_fill(work->graft.thread, &mapping);

    return file >= 0 && gate_image_write(file);
}

static enum outcome map_code(const struct freeze *freeze, struct work *work, struct error *error)
{
    /* A process that is starting maps things all the time, and has few of them to read. */
    enum outcome outcome = freeze->threads.count == 1 ? choose_places(work, error) : OUTCOME_DONE;
    struct errand errand = errand_for(work);

    if (outcome == OUTCOME_DONE)
        outcome = errand_run(freeze, &errand, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    bool is_written = !work->maps_gate || fill_gate(work);
    for (size_t i = 0; is_written && i < work->graft.hooks->count; i++)
        is_written = freeze_write(freeze, work->places.stubs + i * STUB_BYTES, work->stubs[i].code,
                                  STUB_BYTES);
    if (!is_written)
        return REFUSED(error, "the gate can't be written: %s", strerror(errno));
    work->graft.gate = work->places.gate;
    if (!gate_note_stubs(work->graft.thread, work->graft.gate, work->graft.bias,
                         work->places.stubs))
        return REFUSED(error, "it has too many allocators");
    return OUTCOME_DONE;
}

/* The copy of the instruction at `pc`, if a jump is about to cut into that; or 0. */
static uint64_t copy_of(const struct work *work, uint64_t pc)
{
    for (size_t i = 0; i < work->graft.hooks->count; i++) {
        const struct detour *detour = &work->graft.hooks->items[i].detour;

        for (size_t each = 0;
             pc - jump_address(work, i) - 1 < DETOUR_JUMP_BYTES - 1 && each < detour->count;
             each++) {
            if (work->graft.bias + detour->displaced[each].address == pc)
                return work->stubs[i].copies[each];
        }
    }
    return 0;
}

/* A signal handler will resume the code that it interrupted, at an address kept on its stack. */
static bool may_resume_in_jump(const struct work *work, const struct frozen_thread *thread)
{
    uint64_t words[SEARCHED_STACK_BYTES / sizeof(uint64_t)];
    uint64_t sp = roundup(registers_sp(&thread->registers), sizeof(*words));
    size_t count = memory_read_some(thread->id, sp, words, sizeof(words)) / sizeof(*words);

    for (size_t i = 0; i < count; i++) {
        if (registers_may_be_signal_frame(words, count, i) && copy_of(work, words[i]) != 0)
            return true;
    }
    return false;
}

static enum outcome clear_the_way(const struct freeze *freeze, const struct work *work,
                                  struct error *error)
{
    vec_for_each (thread, &freeze->threads) {
        uint64_t copy = copy_of(work, registers_pc(&thread->registers));

        if (may_resume_in_jump(work, thread))
            return NOT_NOW(error, "thread %d has interrupted its allocator", thread->id);
        if (copy == 0)
            continue;
        registers_set_pc(&thread->registers, copy);
        if (ptrace(PTRACE_SETREGS, thread->id, NULL, &thread->registers) != 0)
            return NOT_NOW(error, "it is exiting");
    }
    return OUTCOME_DONE;
}

static enum outcome install(struct freeze *freeze, void *context, struct error *error)
{
    struct work *work = context;

    work->graft.thread = freeze->threads.items[0].id;
    enum outcome outcome = check_sites(work, error);
    /* It may have exec'd since, and have the same library at the same address. */
    if (outcome == OUTCOME_DONE && !work->maps_gate &&
        !gate_is_at(work->graft.thread, work->graft.gate))
        outcome = NOT_NOW(error, "its gate has gone");
    if (outcome == OUTCOME_DONE && work->maps_stubs)
        outcome = map_code(freeze, work, error);
    if (outcome == OUTCOME_DONE)
        outcome = clear_the_way(freeze, work, error);
    for (size_t i = 0; outcome == OUTCOME_DONE && i < work->graft.hooks->count; i++) {
        if (!freeze_write(freeze, jump_address(work, i), work->stubs[i].jump, DETOUR_JUMP_BYTES))
            outcome = REFUSED(error, "its code can't be written to");
    }
    return outcome;
}

enum outcome graft_install(struct graft *graft, struct error *error)
{
    CLEANUP(work_free) struct work work = work_on(graft);
    enum outcome outcome = check_sites(&work, error);

    if (outcome == OUTCOME_DONE && work.maps_stubs)
        outcome = choose_places(&work, error);
    if (outcome == OUTCOME_DONE)
        outcome = freeze_run(graft->pid, graft->is_held, install, &work, error);
    graft->gate = work.graft.gate;
    return outcome;
}

static enum outcome restore(struct freeze *freeze, void *context, struct error *error)
{
    struct work *work = context;

    work->graft.thread = freeze->threads.items[0].id;
    for (size_t i = work->graft.hooks->count; i-- > 0;) {
        if (site_state_of(work, i) == SITE_HOOKED &&
            !freeze_write(freeze, jump_address(work, i),
                          work->graft.hooks->items[i].detour.overwritten, DETOUR_JUMP_BYTES))
            return REFUSED(error, "its code can't be written to");
    }
    return OUTCOME_DONE;
}

enum outcome graft_remove(const struct graft *graft, struct error *error)
{
    CLEANUP(work_free) struct work work = work_on(graft);

    if (take_census(&work).counts[SITE_HOOKED] == 0)
        return OUTCOME_DONE;
    enum outcome outcome = freeze_check(graft->thread, error);
    return outcome == OUTCOME_DONE ? freeze_run(graft->pid, false, restore, &work, error) : outcome;
}
