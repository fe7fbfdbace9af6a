#include "tui/functions.h"

#include "user/base/hash.h"
#include "user/base/text.h"
#include "user/model/headline.h"

#include <string.h>

enum { LONGEST_PART = 1024 };

struct function_entry {
    uint32_t number;
    UT_hash_handle hh;
};

static struct function_entry *find(const struct function_table *table, const char *words)
{
    struct function_entry *entry;

    HASH_FIND_STR(table->by_words, words, entry);
    return entry;
}

static uint32_t add(struct function_table *table, struct function function)
{
    struct function_entry *entry = must_calloc(1, sizeof(*entry));

    entry->number = (uint32_t)table->list.count;
    vec_push(&table->list, function);
    HASH_ADD_KEYPTR(hh, table->by_words, function.words, strlen(function.words), entry);
    return entry->number;
}

static char *append(char *end, const char *part)
{
    if (part)
        end = mempcpy(end, part, strnlen(part, LONGEST_PART));
    *end = '\n';
    return end + 1;
}

/* Frames without a name count as one function for each module, since each address is another. */
uint32_t functions_add_frame(struct function_table *table, const struct frame *frame)
{
    char words[3 * (LONGEST_PART + 1) + 1];
    const char *module = frame->module ? frame->module : "";

    *append(append(append(words, frame->function), frame->file), module) = '\0';
    const struct function_entry *known = find(table, words);
    if (known)
        return known->number;

    return add(table, (struct function){
                          .name = frame->function ? headline_name(frame->function)
                                                  : must_format("[%s]", *module ? module : "?"),
                          .source = must_strdup(frame->file ? path_basename(frame->file) : module),
                          .words = must_strdup(words),
                          .is_plumbing = frame_is_plumbing(frame),
                      });
}

uint32_t functions_add_label(struct function_table *table, const char *label)
{
    const struct function_entry *known = find(table, label);

    if (known)
        return known->number;
    return add(table,
               (struct function){must_strdup(label), must_strdup(""), must_strdup(label), false});
}

void functions_free(struct function_table *table)
{
    hash_destroy(table->by_words, free);
    vec_for_each (function, &table->list) {
        free(function->name);
        free(function->source);
        free(function->words);
    }
    vec_free(&table->list);
}
