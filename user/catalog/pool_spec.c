#include "user/catalog/pool_spec.h"

#include "user/base/text.h"
#include "user/base/units.h"

#include <string.h>

#define SPEC_FORM "name=N,alloc=SYMBOL,size=argK,free=SYMBOL,ptr=argK[,out=argK]"

enum key { KEY_NAME, KEY_ALLOC, KEY_SIZE, KEY_FREE, KEY_PTR, KEY_OUT, KEYS };

static const char *const KEY_NAMES[KEYS] = {"name", "alloc", "size", "free", "ptr", "out"};

enum { MOST_TYPOS = 2 };

/* Cuts off the next item. A comma inside brackets is part of a C++ name. */
static char *next_item(char **rest)
{
    char *item = *rest;
    int depth = 0;

    for (char *next = item; *next; next++) {
        depth += (*next == '(' || *next == '<') - (*next == ')' || *next == '>');
        if (*next == ',' && depth <= 0) {
            *next = '\0';
            *rest = next + 1;
            return item;
        }
    }
    *rest = NULL;
    return item;
}

static bool store_item(char *item, const char *values[KEYS], struct error *error)
{
    char *value = item;
    const char *name = strsep(&value, "=");
    const char *guess = NULL;

    name += strspn(name, " ");
    for (enum key key = 0; key < KEYS; key++) {
        size_t distance = text_edit_distance(name, KEY_NAMES[key]);

        if (distance == 0 && values[key])
            return error_set(error, "--pool gives %s twice; use one --pool for each pool", name);
        if (distance == 0 && (!value || !*value))
            return error_set(error, "--pool gives no value for %s; the form is " SPEC_FORM, name);
        if (distance == 0) {
            values[key] = value;
            return true;
        }
        if (distance <= MOST_TYPOS && !guess)
            guess = KEY_NAMES[key];
    }
    if (guess)
        return error_set(error, "--pool has no key '%s'; did you mean %s?", name, guess);
    return error_set(error, "--pool has no key '%s'; the form is " SPEC_FORM, name);
}

static bool read_argument(const char *values[KEYS], enum key key, struct operand *operand,
                          struct error *error)
{
    uint64_t number;

    if (!text_starts_with(values[key], "arg") ||
        !parse_count(values[key] + strlen("arg"), MAX_ARGUMENT, &number) || number == 0)
        return error_set(error,
                         "--pool has %s=%s; give arg1 to arg%d, counting `this` as the first",
                         KEY_NAMES[key], values[key], MAX_ARGUMENT);
    *operand = (struct operand){.source = number, .is_pointer = key == KEY_OUT};
    return true;
}

static bool fill_calls(struct pool_spec *spec, const char *values[KEYS], struct error *error)
{
    struct call_row *allocate = &spec->calls[0];
    struct call_row *release = &spec->calls[1];

    *allocate = (struct call_row){.symbol = values[KEY_ALLOC], .role = ROLE_POOL_ALLOCATE};
    *release = (struct call_row){.symbol = values[KEY_FREE], .role = ROLE_POOL_FREE};
    allocate->fields[FIELD_ADDRESS].source = SOURCE_RESULT;
    if (!read_argument(values, KEY_SIZE, &allocate->fields[FIELD_SIZE], error) ||
        !read_argument(values, KEY_PTR, &release->fields[FIELD_ADDRESS], error) ||
        (values[KEY_OUT] &&
         !read_argument(values, KEY_OUT, &allocate->fields[FIELD_ADDRESS], error)))
        return false;
    if (allocate->fields[FIELD_ADDRESS].source == allocate->fields[FIELD_SIZE].source)
        return error_set(error, "--pool has the same argument for size and out; change one");
    return strcmp(allocate->symbol, release->symbol) != 0 ||
           error_set(error, "--pool has the same function for alloc and free; change one");
}

static bool is_name_taken(const pool_spec_list *specs, const char *name)
{
    bool is_taken = false;

    for (const struct pool *pool = POOLS; pool->name; pool++)
        is_taken |= strcmp(pool->name, name) == 0;
    vec_for_each (spec, specs)
        is_taken |= strcmp((*spec)->pool.name, name) == 0;
    return is_taken;
}

static bool parse(struct pool_spec *spec, const pool_spec_list *earlier, struct error *error)
{
    const char *values[KEYS] = {0};

    for (char *rest = spec->text; rest;) {
        if (!store_item(next_item(&rest), values, error))
            return false;
    }
    for (enum key key = 0; key < KEY_OUT; key++) {
        if (!values[key])
            return error_set(error, "--pool lacks %s=; the form is " SPEC_FORM, KEY_NAMES[key]);
    }
    if (is_name_taken(earlier, values[KEY_NAME]))
        return error_set(error, "there is a pool called %s already; choose another name",
                         values[KEY_NAME]);
    spec->pool = (struct pool){.name = values[KEY_NAME], .calls = spec->calls, .is_users = true};
    return fill_calls(spec, values, error);
}

static void pool_spec_destroy(struct pool_spec *spec)
{
    free(spec->text);
    free(spec);
}

bool pool_specs_add(pool_spec_list *specs, const char *text, struct error *error)
{
    if (specs->count == MAX_USER_POOLS)
        return error_set(error, "too many pools; give --pool at most %d times", MAX_USER_POOLS);

    struct pool_spec *spec = must_calloc(1, sizeof(*spec));
    spec->text = must_strdup(text);
    if (!parse(spec, specs, error)) {
        pool_spec_destroy(spec);
        return false;
    }
    vec_push(specs, spec);
    return true;
}

void pool_specs_free(pool_spec_list *specs)
{
    vec_for_each (spec, specs)
        pool_spec_destroy(*spec);
    vec_free(specs);
}
