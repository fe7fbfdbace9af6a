/*
 * Named call stacks. Frames and stacks are immutable and shared
 * among threads by reference count.
 */
#pragma once

#include "user/base/vec.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum language { LANGUAGE_NATIVE, LANGUAGE_PYTHON, LANGUAGE_JVM, LANGUAGES };

/* A Python or JVM frame has neither module nor address. */
struct frame {
    const char *function; /* each of these three is NULL where it is unknown */
    const char *file;
    const char *module;
    uint64_t address; /* in the module's ELF file; without a module, in the process */
    int line;         /* 0 where unknown */
    bool inlined;     /* into the next frame */
    enum language language;
    atomic_int references;
};

typedef VEC(struct frame *) frame_list;

/* Why a stack stops short of the thread's first function. */
enum stack_cut {
    CUT_NONE,
    CUT_TOO_DEEP,
    CUT_UNKNOWN_CODE,
    CUT_TABLE_MISSING,
    CUT_NO_RULE,
    CUT_UNSUPPORTED_RULE,
    CUT_UNREADABLE,
    CUT_RUNTIME_LOST,
    CUT_NOT_RECORDED,
    CUT_FOLDED,
    CUT_UNSTATED,
    STACK_CUTS,
};

struct stack {
    uint64_t key; /* equal for the same call path, in any worker and at any time */
    enum stack_cut cut;
    atomic_int references;
    size_t depth;
    struct frame *frames[]; /* innermost first */
};

/* Copies `fields`, strings included. */
struct frame *frame_create(const struct frame *fields);
struct frame *frame_retain(struct frame *frame);
void frame_release(struct frame *frame);

/* Takes its own reference to each frame. */
struct stack *stack_create(uint64_t key, enum stack_cut cut, const frame_list *frames);
struct stack *stack_retain(struct stack *stack);

/* Takes NULL. */
void stack_release(struct stack *stack);

/* As reports spell it. */
const char *language_name(enum language language);

/* A stable name for reports, and an explanation for people. */
const char *stack_cut_name(enum stack_cut cut);
const char *stack_cut_explanation(enum stack_cut cut);
