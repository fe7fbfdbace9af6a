#include "user/trace/pool_search.h"

#include "user/base/text.h"
#include "user/elf/symbols.h"
#include "user/symbolize/demangle.h"
#include "user/trace/call_match.h"

#include <sys/param.h>

/*
 * Demangling every symbol would take seconds, so one must first
 * share this many letters in a row.
 */
enum { SHARED_LETTERS = 3, LONGEST_COMPARED = 200 };

struct comparison {
    struct sought_function *sought;
    char *bare_name; /* demangled, if it was given mangled */
    char *last_word;
};

void pool_search_init(struct pool_search *search, const struct registry *registry)
{
    *search = (struct pool_search){0};
    vec_for_each (call, &registry->calls) {
        if (call->pool && call->pool->is_users)
            vec_push(&search->functions,
                     (struct sought_function){call->pool, .name = call->row->symbol});
    }
}

/* A typo spoils either the start of a word or its end. */
static bool may_be_near(const char *symbol, const char *word)
{
    size_t length = strlen(word);
    size_t letters = MIN(length, SHARED_LETTERS);

    return memmem(symbol, strlen(symbol), word, letters) || strstr(symbol, word + length - letters);
}

static void offer(struct sought_function *sought, const char *name, size_t distance)
{
    size_t rank = 0;

    for (size_t i = 0; i < MOST_NEAR_MATCHES && sought->nearest[i].name; i++) {
        if (strcmp(sought->nearest[i].name, name) == 0)
            return;
        rank += sought->nearest[i].distance <= distance;
    }
    if (rank == MOST_NEAR_MATCHES)
        return;
    free(sought->nearest[MOST_NEAR_MATCHES - 1].name);
    memmove(&sought->nearest[rank + 1], &sought->nearest[rank],
            (MOST_NEAR_MATCHES - 1 - rank) * sizeof(sought->nearest[0]));
    sought->nearest[rank].name = must_strdup(name);
    sought->nearest[rank].distance = distance;
}

static void compare_symbol(const struct elf_symbol *symbol, void *context)
{
    const struct comparison *comparison = context;
    if (strlen(symbol->name) > LONGEST_COMPARED ||
        !may_be_near(symbol->name, comparison->last_word))
        return;

    AUTO_FREE char *bare = demangle_bare(symbol->name);
    size_t distance = text_edit_distance(bare, comparison->bare_name);
    /* A name without its namespace is as near as one with a typo. */
    if (distance > 1 && text_ends_with(bare, comparison->bare_name))
        distance = 1;
    if (distance > strlen(comparison->bare_name) / 2)
        return;
    /* With the right name, what differs must be the parameters, or that it is a clone. */
    bool is_plain = distance > 0 || strcmp(bare, comparison->sought->name) == 0;
    offer(comparison->sought, is_plain && !symbol_is_clone(symbol->name) ? bare : symbol->name,
          distance);
}

static void search_module(struct sought_function *sought, const struct module *module)
{
    struct error ignored;
    AUTO_ELF Elf *elf =
        elf_file_open(module->debug.separate >= 0 ? module->debug.separate : module->fd, &ignored);
    AUTO_FREE char *bare_name = demangle_bare(sought->name);
    AUTO_FREE char *last_word = call_match_last_word(bare_name);

    elf_visit_functions(elf, compare_symbol, &(struct comparison){sought, bare_name, last_word});
}

static void note_found(struct pool_search *search, const struct module *module)
{
    vec_for_each (pool, &module->plan.pools) {
        vec_for_each (sought, &search->functions)
            sought->pool_is_found |= sought->pool == *pool;
    }
}

static bool exists(const struct sought_function *sought)
{
    for (size_t i = 0; i < MOST_NEAR_MATCHES && sought->nearest[i].name; i++) {
        AUTO_FREE char *whole =
            symbol_is_clone(sought->nearest[i].name) ? NULL : demangle(sought->nearest[i].name);

        if (strcmp(sought->nearest[i].name, sought->name) == 0 ||
            (whole && strcmp(whole, sought->name) == 0))
            return true;
    }
    return false;
}

static char *describe_missing(const struct sought_function *sought)
{
    char *text = must_format("%s: no function %s", sought->pool->name, sought->name);

    for (size_t i = 0; i < MOST_NEAR_MATCHES && sought->nearest[i].name; i++) {
        AUTO_FREE char *earlier = text;
        text = must_format("%s, %s%s", earlier, i == 0 ? "but there is " : "",
                           sought->nearest[i].name);
    }
    return text;
}

/* Each pool has two functions, side by side in the list. */
static void report_pool(const struct sought_function pair[2], blind_spot_list *spots)
{
    for (size_t i = 0; i < 2; i++) {
        AUTO_FREE char *detail = exists(&pair[i]) ? NULL : describe_missing(&pair[i]);
        blind_spots_add(spots, BLIND_POOL_NOT_FOUND, detail != NULL, detail);
    }
    if (exists(&pair[0]) && exists(&pair[1])) {
        AUTO_FREE char *detail =
            must_format("%s: its two functions are in different files", pair->pool->name);
        blind_spots_add(spots, BLIND_POOL_NOT_FOUND, 1, detail);
    }
}

void pool_search_report(struct pool_search *search, struct modules *modules, blind_spot_list *spots)
{
    module_list fresh = {0};

    if (search->functions.count > 0)
        modules_list_since(modules, &search->last_module, &fresh);
    vec_for_each (module, &fresh)
        note_found(search, *module);
    vec_for_each (sought, &search->functions) {
        for (size_t i = 0; !sought->pool_is_found && i < fresh.count; i++)
            search_module(sought, fresh.items[i]);
    }
    for (size_t i = 0; i + 1 < search->functions.count; i += 2) {
        if (!search->functions.items[i].pool_is_found)
            report_pool(&search->functions.items[i], spots);
    }
    vec_free(&fresh);
}

void pool_search_free(struct pool_search *search)
{
    vec_for_each (sought, &search->functions) {
        for (size_t i = 0; i < MOST_NEAR_MATCHES; i++)
            free(sought->nearest[i].name);
    }
    vec_free(&search->functions);
}
