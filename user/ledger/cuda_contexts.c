#include "user/ledger/cuda_contexts.h"

enum {
    DEEPEST_PUSH = 8,
    MOST_THREADS = 4096, /* their exits are not recorded, so the longest idle is forgotten */
};

static const struct cuda_owner NOBODY = {.device = DEVICE_UNKNOWN};

struct cuda_context {
    uint64_t handle;
    struct cuda_owner owner;
    uint64_t retains;
    UT_hash_handle hh;
};

struct cuda_thread {
    uint32_t id;
    struct cuda_owner current;
    struct cuda_owner pushed[DEEPEST_PUSH];
    size_t depth;
    uint64_t last_freed;
    UT_hash_handle hh;
};

static struct cuda_thread *thread_of(struct books *books, const struct entry *entry)
{
    uint32_t id = entry->record->thread;
    struct cuda_thread *thread = hash_find(books->cuda_threads, id);
    struct cuda_thread *idlest = books->cuda_threads;

    if (thread) {
        hash_remove(books->cuda_threads, thread);
    } else {
        if (HASH_COUNT(books->cuda_threads) >= MOST_THREADS) {
            hash_remove(books->cuda_threads, idlest);
            free(idlest);
        }
        thread = must_calloc(1, sizeof(*thread));
        *thread = (struct cuda_thread){.id = id, .current = NOBODY};
    }
    hash_add(books->cuda_threads, id, thread);
    return thread;
}

struct cuda_owner cuda_contexts_current(struct books *books, const struct entry *entry)
{
    return thread_of(books, entry)->current;
}

bool cuda_contexts_repeats_free(struct books *books, const struct entry *entry)
{
    struct cuda_thread *thread = thread_of(books, entry);
    uint64_t earlier = thread->last_freed;

    thread->last_freed = entry_field(entry, FIELD_ADDRESS);
    return earlier == thread->last_freed;
}

static int device_of(const struct entry *entry)
{
    int device = (int)entry_field(entry, FIELD_DEVICE);

    return device >= 0 ? device : DEVICE_UNKNOWN;
}

static struct cuda_owner named_owner(struct books *books, const struct entry *entry)
{
    uint64_t handle = entry_field(entry, FIELD_HANDLE);
    const struct cuda_context *context = hash_find(books->cuda_contexts, handle);

    return context ? context->owner : (struct cuda_owner){handle, .device = DEVICE_UNKNOWN};
}

static struct cuda_context *learn_context(struct books *books, const struct entry *entry,
                                          bool is_private)
{
    uint64_t handle = entry_field(entry, FIELD_HANDLE);
    struct cuda_context *context = hash_find(books->cuda_contexts, handle);

    if (!context) {
        context = must_calloc(1, sizeof(*context));
        context->handle = handle;
        hash_add(books->cuda_contexts, handle, context);
    }
    context->owner = (struct cuda_owner){handle, device_of(entry), is_private};
    return context;
}

static struct cuda_context *primary_of(struct books *books, int device)
{
    hash_for_each (context, books->cuda_contexts) {
        if (!context->owner.is_private && context->owner.device == device)
            return context;
    }
    return NULL;
}

static struct cuda_owner primary_owner(struct books *books, int device)
{
    const struct cuda_context *context = primary_of(books, device);

    return context ? context->owner : (struct cuda_owner){.device = device};
}

static void push(struct cuda_thread *thread, struct cuda_owner owner)
{
    if (thread->depth < DEEPEST_PUSH)
        thread->pushed[thread->depth] = thread->current;
    thread->depth++;
    thread->current = owner;
}

static void pop(struct cuda_thread *thread)
{
    bool is_remembered = thread->depth > 0 && --thread->depth < DEEPEST_PUSH;

    thread->current = is_remembered ? thread->pushed[thread->depth] : NOBODY;
}

static void destroy_context(struct books *books, struct cuda_thread *thread,
                            struct cuda_owner owner)
{
    struct cuda_context *context = hash_find(books->cuda_contexts, owner.context);

    if (context) {
        hash_remove(books->cuda_contexts, context);
        free(context);
    }
    if (thread->current.context == owner.context)
        pop(thread);
}

/* After a late attach, others may hold the context without memwatch's knowing. */
static bool is_last_release(struct books *books, const struct entry *entry)
{
    struct cuda_context *context = primary_of(books, device_of(entry));

    if (context && context->retains > 0 && --context->retains > 0)
        return false;
    if (context && entry->record->flags & RECORD_SEEN_FROM_START)
        return true;
    blind_spots_add(&books->blind_spots, BLIND_CUDA_RESET_UNSURE, 1, NULL);
    return false;
}

/* Calls that end a context. */
static bool enter_ending(struct books *books, const struct entry *entry, struct cuda_thread *thread,
                         struct cuda_owner *doomed)
{
    enum call_role role = entry->call->row->role;

    if (role == ROLE_CUDA_CONTEXT_DESTROY) {
        *doomed = named_owner(books, entry);
        doomed->is_private = true;
        destroy_context(books, thread, *doomed);
        return doomed->context != 0;
    }
    *doomed = primary_owner(books, entry_has(entry, FIELD_DEVICE) ? device_of(entry)
                                                                  : thread->current.device);
    return role == ROLE_CUDA_PRIMARY_RESET || is_last_release(books, entry);
}

bool cuda_contexts_enter(struct books *books, const struct entry *entry, struct cuda_owner *doomed)
{
    struct cuda_thread *thread = thread_of(books, entry);

    switch (entry->call->row->role) {
    case ROLE_CUDA_SET_DEVICE:
        thread->current = primary_owner(books, device_of(entry));
        return false;
    case ROLE_CUDA_CONTEXT_CREATE:
        push(thread, learn_context(books, entry, true)->owner);
        return false;
    case ROLE_CUDA_CONTEXT_SET:
        thread->current = named_owner(books, entry);
        return false;
    case ROLE_CUDA_CONTEXT_PUSH:
        push(thread, named_owner(books, entry));
        return false;
    case ROLE_CUDA_CONTEXT_POP:
        pop(thread);
        return false;
    case ROLE_CUDA_PRIMARY_RETAIN:
        learn_context(books, entry, false)->retains++;
        return false;
    default:
        return enter_ending(books, entry, thread, doomed);
    }
}

void cuda_contexts_free(struct books *books)
{
    hash_destroy(books->cuda_contexts, free);
    hash_destroy(books->cuda_threads, free);
}
