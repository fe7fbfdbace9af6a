#include "user/ledger/cuda_memory.h"

#include "user/ledger/pool_book.h"

#include <sys/param.h>

enum { LOCATION_IS_DEVICE = 1 }; /* CU_MEM_LOCATION_TYPE_DEVICE */

struct cuda_handle {
    uint64_t value;
    struct cuda_memory *memory;
    uint64_t references;
    UT_hash_handle hh;
};

static void memory_release(struct books *books, struct cuda_memory *memory)
{
    if (--memory->users > 0)
        return;
    tallies_subtract(&books->tallies, memory->tally, memory->size);
    books_return_room(books, memory);
}

static void range_destroy(struct books *books, struct cuda_range *mapped)
{
    range_set_remove(&books->cuda_ranges, &mapped->range);
    memory_release(books, mapped->memory);
    free(mapped);
}

static void range_free(struct books *books, const struct entry *entry, struct cuda_range *mapped)
{
    pools_release_range(books, entry, mapped->range);
    range_destroy(books, mapped);
}

static void unmap(struct books *books, const struct entry *entry, struct range range)
{
    range_set_for_each (struct cuda_range, mapped, &books->cuda_ranges, range)
        range_free(books, entry, mapped);
}

/* Whatever was at these addresses has been freed unseen. */
static void map(struct books *books, const struct entry *entry, uint64_t size,
                struct cuda_memory *memory)
{
    struct cuda_range *mapped = must_calloc(1, sizeof(*mapped));

    *mapped = (struct cuda_range){range_of(entry_field(entry, FIELD_ADDRESS), size), memory};
    memory->users++;
    unmap(books, entry, mapped->range);
    range_set_add(&books->cuda_ranges, &mapped->range);
}

static int status_of(const struct entry *entry)
{
    return (int)entry->record->result;
}

/* A failed call gives no pitch, so its size is what was asked for. */
static uint64_t size_of(const struct entry *entry)
{
    bool has_pitch = entry_has(entry, FIELD_PITCH) && status_of(entry) == 0;
    uint64_t size = entry_field(entry, has_pitch ? FIELD_PITCH : FIELD_SIZE);

    for (enum record_field factor = FIELD_ROWS; factor <= FIELD_LAYERS; factor++) {
        if (entry_has(entry, factor) &&
            __builtin_mul_overflow(size, entry_field(entry, factor), &size))
            return UINT64_MAX;
    }
    return size;
}

/* NULL for a call that got nothing. */
static struct cuda_memory *memory_create(struct books *books, const struct entry *entry,
                                         enum domain domain, struct cuda_owner owner)
{
    struct site_place place = {.domain = domain,
                               .device = domain == DOMAIN_CUDA_PINNED ? DEVICE_HOST : owner.device};
    uint64_t size = size_of(entry);

    if (status_of(entry) != 0) {
        books_log_failure(books, entry, place, size, status_of(entry));
        return NULL;
    }
    struct cuda_memory *memory =
        size > 0 && size <= LARGEST_BLOCK ? books_take_room(books, sizeof(*memory)) : NULL;
    if (memory)
        *memory = (struct cuda_memory){
            .tally = tallies_add(&books->tallies, (struct tally_key){entry->stack, place}, size),
            .size = size,
            .owner = owner,
        };
    return memory;
}

static void allocate(struct books *books, const struct entry *entry, enum domain domain)
{
    struct cuda_memory *memory =
        memory_create(books, entry, domain, cuda_contexts_current(books, entry));

    if (!memory)
        return;
    memory->outlives_context = entry->call->row->role == ROLE_CUDA_ALLOCATE_ASYNC;
    map(books, entry, memory->size, memory);
}

static struct cuda_range *range_at(struct books *books, const struct entry *entry)
{
    return range_set_first(&books->cuda_ranges, range_of(entry_field(entry, FIELD_ADDRESS), 1));
}

/* A free is recorded at entry, before its address can be reused, and so without its status. */
static bool is_refused(const struct entry *entry, const struct cuda_range *mapped)
{
    return mapped->range.start != entry_field(entry, FIELD_ADDRESS) ||
           (entry->call->row->role == ROLE_CUDA_FREE_PINNED &&
            mapped->memory->tally->key.place.domain != DOMAIN_CUDA_PINNED);
}

static void free_block(struct books *books, const struct entry *entry)
{
    uint64_t address = entry_field(entry, FIELD_ADDRESS);
    struct cuda_range *mapped = range_at(books, entry);
    bool is_repeat = cuda_contexts_repeats_free(books, entry);

    if (mapped && !is_refused(entry, mapped)) {
        range_free(books, entry, mapped);
    } else if (!mapped && address != 0 && !is_repeat) {
        books->unknown_cuda_frees++;
        pools_release_unknown_cuda(books, entry, address);
    }
}

static struct cuda_handle *named_handle(struct books *books, const struct entry *entry)
{
    uint64_t value = entry_field(entry, FIELD_HANDLE);

    return hash_find(books->cuda_handles, value);
}

static void handle_destroy(struct books *books, struct cuda_handle *handle)
{
    hash_remove(books->cuda_handles, handle);
    memory_release(books, handle->memory);
    free(handle);
}

static void handle_retain(struct books *books, const struct entry *entry,
                          struct cuda_memory *memory)
{
    struct cuda_handle *handle = named_handle(books, entry);

    if (handle && handle->memory == memory) {
        handle->references++;
        return;
    }
    if (handle)
        handle_destroy(books, handle);
    handle = must_calloc(1, sizeof(*handle));
    *handle = (struct cuda_handle){entry_field(entry, FIELD_HANDLE), memory, .references = 1};
    memory->users++;
    hash_add(books->cuda_handles, value, handle);
}

static void handle_create(struct books *books, const struct entry *entry)
{
    uint64_t location = entry_field(entry, FIELD_DEVICE); /* a 32-bit type, then a 32-bit index */
    bool is_device = (uint32_t)location == LOCATION_IS_DEVICE;
    int index = (int)(location >> 32);
    struct cuda_memory *memory =
        memory_create(books, entry, is_device ? DOMAIN_CUDA_DEVICE : DOMAIN_CUDA_PINNED,
                      (struct cuda_owner){.device = index >= 0 ? index : DEVICE_UNKNOWN});

    if (!memory)
        return;
    memory->outlives_context = true;
    handle_retain(books, entry, memory);
}

/* A handle that is unknown was made before memwatch attached, or by another process. */
static void enter_handle_use(struct books *books, const struct entry *entry)
{
    enum call_role role = entry->call->row->role;
    struct cuda_handle *handle = named_handle(books, entry);
    struct cuda_range *mapped = role == ROLE_CUDA_HANDLE_RETAIN ? range_at(books, entry) : NULL;

    if (mapped)
        handle_retain(books, entry, mapped->memory);
    else if (role == ROLE_CUDA_MAP && handle)
        map(books, entry, MIN(entry_field(entry, FIELD_SIZE), handle->memory->size),
            handle->memory);
    else if (role == ROLE_CUDA_HANDLE_RELEASE && !handle)
        books->unknown_cuda_frees++;
    else if (role == ROLE_CUDA_HANDLE_RELEASE && --handle->references == 0)
        handle_destroy(books, handle);
}

enum kinship { STRANGER, PERHAPS, SAME };

static enum kinship compare_owners(struct cuda_owner owner, struct cuda_owner doomed)
{
    if (owner.context != 0 && doomed.context != 0)
        return owner.context == doomed.context ? SAME : STRANGER;
    if (owner.device == DEVICE_UNKNOWN || doomed.device == DEVICE_UNKNOWN)
        return owner.is_private ? STRANGER : PERHAPS;
    return owner.device == doomed.device && owner.is_private == doomed.is_private ? SAME : STRANGER;
}

/* In doubt a block goes, and that is said: better to miss a leak than to invent one. */
static void free_context(struct books *books, const struct entry *entry, struct cuda_owner doomed)
{
    range_set_for_each (struct cuda_range, mapped, &books->cuda_ranges, ALL_ADDRESSES) {
        enum kinship kinship = compare_owners(mapped->memory->owner, doomed);

        if (kinship == STRANGER || mapped->memory->outlives_context)
            continue;
        blind_spots_add(&books->blind_spots, BLIND_CUDA_RESET_UNSURE, kinship == PERHAPS, NULL);
        range_free(books, entry, mapped);
    }
}

static void enter_success(struct books *books, const struct entry *entry)
{
    struct cuda_owner doomed;

    switch (entry->call->row->role) {
    case ROLE_CUDA_ALLOCATE_UNSIZED:
        blind_spots_add(&books->blind_spots, BLIND_CUDA_UNSIZED, 1, NULL);
        break;
    case ROLE_CUDA_FREE:
    case ROLE_CUDA_FREE_PINNED:
        free_block(books, entry);
        break;
    case ROLE_CUDA_UNMAP:
        unmap(books, entry,
              range_of(entry_field(entry, FIELD_ADDRESS), entry_field(entry, FIELD_SIZE)));
        break;
    case ROLE_CUDA_HANDLE_RETAIN:
    case ROLE_CUDA_HANDLE_RELEASE:
    case ROLE_CUDA_MAP:
        enter_handle_use(books, entry);
        break;
    default:
        if (cuda_contexts_enter(books, entry, &doomed))
            free_context(books, entry, doomed);
    }
}

void cuda_enter(struct books *books, const struct entry *entry)
{
    enum call_role role = entry->call->row->role;

    if (role == ROLE_CUDA_ALLOCATE_DEVICE || role == ROLE_CUDA_ALLOCATE_ASYNC)
        allocate(books, entry, DOMAIN_CUDA_DEVICE);
    else if (role == ROLE_CUDA_ALLOCATE_MANAGED)
        allocate(books, entry, DOMAIN_CUDA_MANAGED);
    else if (role == ROLE_CUDA_ALLOCATE_PINNED)
        allocate(books, entry, DOMAIN_CUDA_PINNED);
    else if (role == ROLE_CUDA_HANDLE_CREATE)
        handle_create(books, entry);
    else if (status_of(entry) == 0)
        enter_success(books, entry);
}

void cuda_memory_learn_device(struct books *books, struct cuda_memory *memory, int device)
{
    struct tally *old = memory->tally;
    struct tally_key key = old->key;

    if (key.place.device != DEVICE_UNKNOWN || device < 0)
        return;
    key.place.device = memory->owner.device = device;
    memory->tally = tallies_add(&books->tallies, key, memory->size);
    tallies_subtract(&books->tallies, old, memory->size);
}

void cuda_free(struct books *books)
{
    range_set_for_each (struct cuda_range, mapped, &books->cuda_ranges, ALL_ADDRESSES)
        range_destroy(books, mapped);
    while (books->cuda_handles)
        handle_destroy(books, books->cuda_handles);
    cuda_contexts_free(books);
}
