/* Numbers the functions that occur in stacks, so that flame graphs and searches compare numbers. */
#pragma once

#include "user/base/stack.h"

struct function {
    char *name;   /* shortened */
    char *source; /* its file's or module's name; may be empty */
    char *words;  /* its whole name, file and module: what a search looks through */
    bool is_plumbing;
};

/* A zeroed one is empty. */
struct function_table {
    VEC(struct function) list;
    struct function_entry *by_words;
};

/* Each returns an index into the list. A label is a box of the flame graph that is no frame. */
uint32_t functions_add_frame(struct function_table *table, const struct frame *frame);
uint32_t functions_add_label(struct function_table *table, const char *label);

void functions_free(struct function_table *table);
