#include "user/trace/naming.h"

static const enum stack_cut CUT_OF_ENDING[] = {
    [ENDING_COMPLETE] = CUT_NONE,
    [ENDING_TOO_DEEP] = CUT_TOO_DEEP,
    [ENDING_UNKNOWN_CODE] = CUT_UNKNOWN_CODE,
    [ENDING_TABLE_MISSING] = CUT_TABLE_MISSING,
    [ENDING_NO_RULE] = CUT_NO_RULE,
    [ENDING_UNSUPPORTED_RULE] = CUT_UNSUPPORTED_RULE,
    [ENDING_UNREADABLE] = CUT_UNREADABLE,
    [ENDING_NOT_RECORDED] = CUT_NOT_RECORDED,
};

_Static_assert(ARRAY_SIZE(CUT_OF_ENDING) == ENDING_NOT_YET, "each ending needs its cut");

struct stack *naming_name_stack(struct modules *modules, struct raw_stack *raw)
{
    if (raw->named)
        return raw->named;

    frame_list frames = {0};
    frame_list nameless = {0};
    for (size_t i = 0; i < raw->depth; i++) {
        if (modules_name_frame(modules, raw->frames[i], &frames))
            continue;
        struct frame bare = {.address = raw->frames[i] & ~FRAME_OUTSIDE_MODULES};
        vec_push(&nameless, frame_create(&bare));
        vec_push(&frames, *vec_last(&nameless));
    }
    raw->named = stack_create(raw->hash, CUT_OF_ENDING[raw->ending], &frames);

    vec_for_each (frame, &nameless)
        frame_release(*frame);
    vec_free(&nameless);
    vec_free(&frames);
    return raw->named;
}
