#include "user/ledger/raw_stacks.h"

struct raw_stack *raw_stacks_intern(struct raw_stacks *stacks, const struct site_message *message)
{
    uint64_t hash = message->key.stack_hash;
    struct raw_stack *stack = hash_find(stacks->table, hash);

    if (!stack) {
        size_t frames_size = message->depth * sizeof(stack->frames[0]);

        stack = must_calloc(1, sizeof(*stack) + frames_size);
        stack->hash = hash;
        stack->ending = message->ending;
        stack->depth = message->depth;
        memcpy(stack->frames, message->frames, frames_size);
        hash_add(stacks->table, hash, stack);
    }
    return raw_stack_retain(stack);
}

struct raw_stack *raw_stack_retain(struct raw_stack *stack)
{
    if (stack)
        stack->users++;
    return stack;
}

static void raw_stack_destroy(struct raw_stack *stack)
{
    stack_release(stack->named);
    free(stack);
}

void raw_stacks_release(struct raw_stacks *stacks, struct raw_stack *stack)
{
    if (!stack || --stack->users > 0)
        return;
    hash_remove(stacks->table, stack);
    raw_stack_destroy(stack);
}

void raw_stacks_free(struct raw_stacks *stacks)
{
    hash_destroy(stacks->table, raw_stack_destroy);
}
