/* Stand-in for libcuda.so.1: contexts, and each thread's stack of current ones. */
#include "tests/cuda/driver_state.h"

enum { CONTEXTS = 16, DEEPEST = 8 };

/* The primary ones come first. A destroyed one's handle is reused. */
static struct context contexts[CONTEXTS];
static __thread struct context *stack[DEEPEST];
static __thread int depth;

struct context *current_context(void)
{
    return depth > 0 && stack[depth - 1]->is_alive ? stack[depth - 1] : NULL;
}

static int push(struct context *context)
{
    if (!context || !context->is_alive || depth == DEEPEST)
        return INVALID_CONTEXT;
    stack[depth++] = context;
    return SUCCESS;
}

static int create(struct context **out, int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    for (int i = DEVICES; i < CONTEXTS; i++) {
        if (!contexts[i].is_alive) {
            contexts[i] = (struct context){.is_alive = true, .device = device};
            *out = &contexts[i];
            return push(*out);
        }
    }
    return OUT_OF_MEMORY;
}

static int destroy(struct context *context)
{
    if (!context || !context->is_alive)
        return INVALID_CONTEXT;
    if (context == current_context())
        depth--;
    drop_blocks_of(context);
    context->is_alive = false;
    return SUCCESS;
}

static int reset(int device)
{
    if (!is_device(device))
        return INVALID_DEVICE;
    drop_blocks_of(&contexts[device]);
    return SUCCESS;
}

static int release(int device)
{
    if (!is_device(device) || contexts[device].retains == 0)
        return INVALID_CONTEXT;
    if (--contexts[device].retains > 0)
        return SUCCESS;
    contexts[device].is_alive = false;
    return reset(device);
}

FRAME int cuDevicePrimaryCtxRetain(struct context **out, int device)
{
    LOCKED;

    if (!is_device(device))
        return INVALID_DEVICE;
    contexts[device] = (struct context){true, device, contexts[device].retains + 1};
    *out = &contexts[device];
    return SUCCESS;
}

FRAME int cuDevicePrimaryCtxRelease(int device)
{
    LOCKED;

    return release(device);
}

FRAME int cuDevicePrimaryCtxRelease_v2(int device)
{
    LOCKED;

    return release(device);
}

FRAME int cuDevicePrimaryCtxReset(int device)
{
    LOCKED;

    return reset(device);
}

FRAME int cuDevicePrimaryCtxReset_v2(int device)
{
    LOCKED;

    return reset(device);
}

FRAME int cuCtxCreate_v2(struct context **out, unsigned flags, int device)
{
    LOCKED;

    return create(out, device);
}

FRAME int cuCtxCreate_v3(struct context **out, void *affinities, int count, unsigned flags,
                         int device)
{
    LOCKED;

    return create(out, device);
}

FRAME int cuCtxCreate_v4(struct context **out, void *options, unsigned flags, int device)
{
    LOCKED;

    return create(out, device);
}

FRAME int cuCtxDestroy(struct context *context)
{
    LOCKED;

    return destroy(context);
}

FRAME int cuCtxDestroy_v2(struct context *context)
{
    LOCKED;

    return destroy(context);
}

FRAME int cuCtxGetCurrent(struct context **out)
{
    LOCKED;

    *out = current_context();
    return SUCCESS;
}

/* Replaces the top of the stack. Null only pops it. */
FRAME int cuCtxSetCurrent(struct context *context)
{
    LOCKED;

    if (context && !context->is_alive)
        return INVALID_CONTEXT;
    if (depth > 0)
        depth--;
    return context ? push(context) : SUCCESS;
}

FRAME int cuCtxPushCurrent_v2(struct context *context)
{
    LOCKED;

    return push(context);
}

FRAME int cuCtxPopCurrent_v2(struct context **out)
{
    if (depth == 0)
        return INVALID_CONTEXT;
    depth--;
    if (out)
        *out = stack[depth];
    return SUCCESS;
}
