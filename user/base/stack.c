#include "user/base/stack.h"

#include <string.h>

static const struct {
    const char *name;
    const char *explanation;
} CUTS[] = {
    [CUT_NONE] = {"none", "complete"},
    [CUT_TOO_DEEP] = {"too-deep", "deeper than the unwinder goes"},
    [CUT_UNKNOWN_CODE] = {"unknown-code", "generated code, or a file that was only just mapped"},
    [CUT_TABLE_MISSING] = {"no-unwind-table", "this file's unwind table was not built at the time"},
    [CUT_NO_RULE] = {"no-unwind-rule", "this function has no unwind information"},
    [CUT_UNSUPPORTED_RULE] = {"unsupported-rule", "this function's unwind rule is not supported"},
    [CUT_UNREADABLE] = {"unreadable", "the stack could not be read"},
    [CUT_RUNTIME_LOST] = {"runtime-frames", "some of its Python or JVM frames could not be read"},
    [CUT_NOT_RECORDED] = {"not-recorded", "there was no room for another stack"},
    [CUT_FOLDED] = {"folded", "other stacks, added up to bound the report's size"},
    [CUT_UNSTATED] = {"unstated", "the report gives no reason that this release knows"},
};

static size_t size_of_text(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *append_text(char **end, const char *text)
{
    char *start = *end;

    if (!text)
        return NULL;
    *end = stpcpy(start, text) + 1;
    return start;
}

struct frame *frame_create(const struct frame *fields)
{
    struct frame *frame =
        must_calloc(1, sizeof(*frame) + size_of_text(fields->function) +
                           size_of_text(fields->file) + size_of_text(fields->module));
    char *end = (char *)(frame + 1);

    frame->function = append_text(&end, fields->function);
    frame->file = append_text(&end, fields->file);
    frame->module = append_text(&end, fields->module);
    frame->address = fields->address;
    frame->line = fields->line;
    frame->inlined = fields->inlined;
    frame->language = fields->language;
    atomic_init(&frame->references, 1);
    return frame;
}

struct frame *frame_retain(struct frame *frame)
{
    atomic_fetch_add(&frame->references, 1);
    return frame;
}

void frame_release(struct frame *frame)
{
    if (atomic_fetch_sub(&frame->references, 1) == 1)
        free(frame);
}

struct stack *stack_create(uint64_t key, enum stack_cut cut, const frame_list *frames)
{
    struct stack *stack = must_calloc(1, sizeof(*stack) + frames->count * vec_item_size(frames));

    stack->key = key;
    stack->cut = cut;
    atomic_init(&stack->references, 1);
    vec_for_each (frame, frames)
        stack->frames[stack->depth++] = frame_retain(*frame);
    return stack;
}

struct stack *stack_retain(struct stack *stack)
{
    atomic_fetch_add(&stack->references, 1);
    return stack;
}

void stack_release(struct stack *stack)
{
    if (!stack || atomic_fetch_sub(&stack->references, 1) > 1)
        return;
    for (size_t i = 0; i < stack->depth; i++)
        frame_release(stack->frames[i]);
    free(stack);
}

const char *language_name(enum language language)
{
    static const char *const NAMES[LANGUAGES] = {
        [LANGUAGE_NATIVE] = "native", [LANGUAGE_PYTHON] = "python", [LANGUAGE_JVM] = "jvm"};

    return NAMES[language];
}

const char *stack_cut_name(enum stack_cut cut)
{
    return CUTS[cut].name;
}

const char *stack_cut_explanation(enum stack_cut cut)
{
    return CUTS[cut].explanation;
}
