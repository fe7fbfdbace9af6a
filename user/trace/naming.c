#include "user/trace/naming.h"

#include "user/base/text.h"
#include "user/inject/image.h"

static const enum stack_cut CUT_OF_ENDING[] = {
    [ENDING_COMPLETE] = CUT_NONE,
    [ENDING_TOO_DEEP] = CUT_TOO_DEEP,
    [ENDING_UNKNOWN_CODE] = CUT_UNKNOWN_CODE,
    [ENDING_TABLE_MISSING] = CUT_TABLE_MISSING,
    [ENDING_NO_RULE] = CUT_NO_RULE,
    [ENDING_UNSUPPORTED_RULE] = CUT_UNSUPPORTED_RULE,
    [ENDING_UNREADABLE] = CUT_UNREADABLE,
    [ENDING_RUNTIME_LOST] = CUT_RUNTIME_LOST,
    [ENDING_NOT_RECORDED] = CUT_NOT_RECORDED,
};

_Static_assert(ARRAY_SIZE(CUT_OF_ENDING) == ENDING_NOT_YET, "each ending needs its cut");

struct naming {
    struct modules *modules;
    frame_list frames;
    frame_list owned; /* those that are not a module's */
    uint64_t key;
    bool is_managed;
    bool lacks_names;
};

static void add_to_key(struct naming *naming, uint64_t value)
{
    static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
    uint64_t key = (naming->key ^ value) * GOLDEN_RATIO;

    naming->key = (key ^ key >> 32) * GOLDEN_RATIO + 1;
}

static void add_text_to_key(struct naming *naming, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    uint64_t word;

    add_to_key(naming, length);
    for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
        memcpy(&word, text, sizeof(word));
        add_to_key(naming, word);
    }
    while (length-- > 0)
        add_to_key(naming, (unsigned char)text[length]);
}

static void add_owned(struct naming *naming, struct frame *frame)
{
    vec_push(&naming->owned, frame);
    vec_push(&naming->frames, frame);
}

static void add_managed(struct naming *naming, uint64_t word)
{
    struct frame *frame = codes_name_frame(modules_codes(naming->modules), word);

    naming->is_managed = true;
    naming->lacks_names |= !frame || !frame->function;
    if (!frame)
        return;
    add_owned(naming, frame);
    /* An old Python's class name comes from a file, which not every worker may have. */
    const char *dot = frame->function && frame->language == LANGUAGE_PYTHON
                          ? strrchr(frame->function, '.')
                          : NULL;
    add_text_to_key(naming, dot ? dot + 1 : frame->function);
    add_text_to_key(naming, frame->file);
    add_to_key(naming, (uint64_t)frame->line);
}

static bool is_python_itself(const char *module)
{
    return text_starts_with(module, "python") || text_starts_with(module, "libpython");
}

static void add_native(struct naming *naming, uint64_t word)
{
    size_t before = naming->frames.count;

    if (!modules_name_frame(naming->modules, word, &naming->frames)) {
        add_owned(naming, frame_create(&(struct frame){.address = word & ~FRAME_OUTSIDE_MODULES}));
        add_to_key(naming, word);
        return;
    }
    const char *module = (*vec_last(&naming->frames))->module;

    /* Python takes another path through its own code once a line is hot, yet it is the same line.
     */
    if (gate_image_is_named(module))
        naming->frames.count = before;
    else if (!is_python_itself(module))
        add_to_key(naming, word);
}

struct stack *naming_name_stack(struct modules *modules, struct raw_stack *raw)
{
    if (raw->named)
        return raw->named;

    struct naming naming = {.modules = modules};
    for (size_t i = 0; i < raw->depth; i++) {
        if ((raw->frames[i] & FRAME_MANAGED) == FRAME_MANAGED)
            add_managed(&naming, raw->frames[i]);
        else
            add_native(&naming, raw->frames[i]);
    }
    enum stack_cut cut = CUT_OF_ENDING[raw->ending];
    if (cut == CUT_NONE && naming.lacks_names)
        cut = CUT_RUNTIME_LOST;
    add_to_key(&naming, cut);
    /* A function may have several numbers, and a line several positions, so go by the names. */
    raw->named = stack_create(naming.is_managed ? naming.key : raw->hash, cut, &naming.frames);

    vec_for_each (frame, &naming.owned)
        frame_release(*frame);
    vec_free(&naming.owned);
    vec_free(&naming.frames);
    return raw->named;
}
