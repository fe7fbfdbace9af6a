#include "user/trace/call_match.h"

#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/elf/elf_file.h"
#include "user/elf/symbols.h"
#include "user/elf/vtables.h"
#include "user/symbolize/demangle.h"

struct wanted {
    uint32_t number;
    const char *symbol;
    char *last_word; /* only for the user's names, which may be unmangled */
    UT_hash_handle hh;
};

struct matching {
    const struct registry *registry;
    struct wanted *by_symbol;
    VEC(struct wanted *) users;
    struct call_match *match;
};

char *call_match_last_word(const char *name)
{
    const char *end = name + strlen(name);
    const char *parameters = strrchr(name, '(');

    if (parameters && parameters > name && !text_starts_with(parameters, "(anonymous"))
        end = parameters;
    const char *start = end;
    while (start > name && start[-1] != ':' && start[-1] != ' ')
        start--;
    return must_format("%.*s", (int)strcspn(start, "<("), start);
}

static void add_call(struct call_match *match, struct matched_call call)
{
    vec_for_each (known, &match->calls) {
        if (known->address == call.address)
            return;
    }
    vec_push(&match->calls, call);
}

static bool is_called(const char *symbol, const struct wanted *wanted)
{
    if (!text_starts_with(symbol, "_Z") || !strstr(symbol, wanted->last_word) ||
        symbol_is_clone(symbol))
        return false;
    AUTO_FREE char *bare = demangle_bare(symbol);
    AUTO_FREE char *whole = demangle(symbol);
    return strcmp(bare, wanted->symbol) == 0 || strcmp(whole, wanted->symbol) == 0;
}

static void note_symbol(const struct elf_symbol *symbol, void *context)
{
    struct matching *matching = context;
    struct wanted *found;

    HASH_FIND_STR(matching->by_symbol, symbol->name, found);
    vec_for_each (wanted, &matching->users) {
        if (is_called(symbol->name, *wanted))
            found = *wanted;
    }
    if (found)
        add_call(matching->match,
                 (struct matched_call){symbol->address, symbol->size, found->number});
}

/* Backwards, since a hash finds the later of two equal keys, and the earlier should win. */
static void list_wanted(struct matching *matching)
{
    for (size_t number = matching->registry->calls.count - 1; number > RECIPE_HEAP_RELEASE;
         number--) {
        const struct registered_call *call = &matching->registry->calls.items[number];
        struct wanted *wanted = must_calloc(1, sizeof(*wanted));

        *wanted = (struct wanted){.number = (uint32_t)number, .symbol = call->row->symbol};
        HASH_ADD_KEYPTR(hh, matching->by_symbol, wanted->symbol, strlen(wanted->symbol), wanted);
        if (call->pool && call->pool->is_users) {
            wanted->last_word = call_match_last_word(wanted->symbol);
            vec_push(&matching->users, wanted);
        }
    }
}

static void wanted_destroy(struct wanted *wanted)
{
    free(wanted->last_word);
    free(wanted);
}

static const struct registered_call *call_of(const struct matching *matching,
                                             const struct matched_call *call)
{
    return &matching->registry->calls.items[call->number];
}

/* Requests without their frees would look like a leak. */
static bool is_hooked(const struct matching *matching, const struct pool *pool)
{
    bool has_role[CALL_ROLES] = {false};

    vec_for_each (call, &matching->match->calls) {
        if (call_of(matching, call)->pool == pool)
            has_role[call_of(matching, call)->row->role] = true;
    }
    return has_role[ROLE_POOL_REPORT] || (has_role[ROLE_POOL_ALLOCATE] && has_role[ROLE_POOL_FREE]);
}

static void drop_pool(struct matching *matching, const struct pool *pool)
{
    struct call_match *match = matching->match;
    size_t kept = 0;

    vec_for_each (call, &match->calls) {
        if (call_of(matching, call)->pool != pool)
            match->calls.items[kept++] = *call;
    }
    match->calls.count = kept;
}

/* 0 unless the class's vtable has the expected shape. */
static uint64_t find_virtual(const struct registered_call *call, Elf *elf)
{
    unsigned slot_count = call->pool->vtable.slot_count;
    struct vtable vtable;

    if (!vtable_find(elf, call->row->class_name, &vtable) || vtable.pure_slots != 0 ||
        (slot_count != 0 && vtable.slot_count != slot_count))
        return 0;
    return vtable.functions[call->row->slot];
}

static void match_by_vtable(struct matching *matching, const struct pool *pool, Elf *elf)
{
    struct vtable base;

    if (!pool->vtable.base_name || !vtable_find(elf, pool->vtable.base_name, &base) ||
        base.pure_slots != pool->vtable.base_pure_slots)
        return;
    for (uint32_t number = 0; number < matching->registry->calls.count; number++) {
        const struct registered_call *call = &matching->registry->calls.items[number];
        uint64_t address =
            call->pool == pool && call->row->class_name ? find_virtual(call, elf) : 0;

        if (address != 0)
            add_call(matching->match, (struct matched_call){address, 0, number});
    }
}

static bool has_fingerprint(const struct pool *pool, Elf *elf)
{
    for (size_t i = 0; i < MAX_POOL_FINGERPRINTS && pool->fingerprints[i]; i++) {
        if (elf_file_find_constant(elf, pool->fingerprints[i], strlen(pool->fingerprints[i]) + 1,
                                   0))
            return true;
    }
    return false;
}

static void complete_pool(struct matching *matching, const struct pool *pool, Elf *elf)
{
    if (is_hooked(matching, pool))
        return;
    drop_pool(matching, pool);
    if (!has_fingerprint(pool, elf))
        return;
    match_by_vtable(matching, pool, elf);
    if (is_hooked(matching, pool))
        return;
    drop_pool(matching, pool);
    vec_push(&matching->match->unhooked_pools, pool->name);
}

void call_match_find(struct call_match *match, const struct registry *registry, Elf *elf,
                     Elf *debug)
{
    struct matching matching = {.registry = registry, .match = match};

    list_wanted(&matching);
    elf_visit_functions(elf, note_symbol, &matching);
    elf_visit_functions(debug, note_symbol, &matching);
    vec_for_each (pool, &registry->pools)
        complete_pool(&matching, *pool, elf);
    vec_free(&matching.users);
    hash_destroy(matching.by_symbol, wanted_destroy);
}

void call_match_free(struct call_match *match)
{
    vec_free(&match->calls);
    vec_free(&match->unhooked_pools);
}
