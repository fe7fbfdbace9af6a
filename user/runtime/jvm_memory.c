#include "user/runtime/jvm_memory.h"

#include "user/base/alloc.h"
#include "user/proc/memory.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_COUNTER_BYTES = 2 << 20, MOST_CODE_HEAPS = 3, FIRST_ENTRY_AT = 24, TYPE_LONG = 'J' };

/* So that no sum of a damaged JVM's figures overflows. */
static const uint64_t MOST_PLAUSIBLE = 1ULL << 46;

static const uint8_t MAGIC[] = {0xca, 0xfe, 0xc0, 0xc0};

struct counter_header {
    uint32_t size;
    uint32_t name_offset;
    uint32_t vector_length;
    uint8_t type;
    uint32_t value_offset;
};

static uint64_t *total_for(struct jvm_memory *memory, const char *name)
{
    if (fnmatch("sun.gc.generation.[01].space.?.used", name, 0) == 0)
        return &memory->heap_used_bytes;
    if (fnmatch("sun.gc.generation.[01].capacity", name, 0) == 0)
        return &memory->heap_committed_bytes;
    if (fnmatch("sun.gc.collector.?.invocations", name, 0) == 0)
        return &memory->collections;
    return strcmp(name, "sun.gc.metaspace.capacity") == 0 ? &memory->metaspace_bytes : NULL;
}

static void add_counter(struct jvm_memory *memory, const uint8_t *entry,
                        const struct counter_header *header)
{
    uint64_t value;

    if (header->type != TYPE_LONG || header->name_offset >= header->size ||
        header->value_offset > header->size - sizeof(value) ||
        !memchr(entry + header->name_offset, '\0', header->size - header->name_offset))
        return;
    uint64_t *total = total_for(memory, (const char *)entry + header->name_offset);
    memcpy(&value, entry + header->value_offset, sizeof(value));
    if (total && value <= MOST_PLAUSIBLE)
        *total += value;
}

struct jvm_memory jvm_memory_of_counters(const uint8_t *bytes, size_t size)
{
    struct jvm_memory memory = {0};
    struct counter_header header;
    uint32_t first;

    if (size < FIRST_ENTRY_AT + sizeof(first) || memcmp(bytes, MAGIC, sizeof(MAGIC)) != 0)
        return memory;
    memcpy(&first, bytes + FIRST_ENTRY_AT, sizeof(first));
    for (size_t offset = first; offset + sizeof(header) <= size; offset += header.size) {
        memcpy(&header, bytes + offset, sizeof(header));
        if (header.size < sizeof(header) || header.size > size - offset)
            break;
        add_counter(&memory, bytes + offset, &header);
    }
    memory.known = memory.heap_committed_bytes > 0;
    return memory;
}

static uint64_t read_code_cache(pid_t thread, const struct hotspot_layout *layout)
{
    uint64_t array = memory_read_word(thread, layout->code_heaps);
    uint64_t items = memory_read_word(thread, array + layout->array_items);
    uint32_t count = (uint32_t)memory_read_word(thread, array + layout->array_length);
    uint64_t total = 0;

    for (uint32_t i = 0; i < count && i < MOST_CODE_HEAPS; i++) {
        uint64_t heap = memory_read_word(thread, items + i * sizeof(heap));
        uint64_t size = memory_read_word(thread, heap + layout->heap_high) -
                        memory_read_word(thread, heap + layout->heap_low);

        total += size <= MOST_PLAUSIBLE ? size : 0;
    }
    return total;
}

struct jvm_memory jvm_memory_read(pid_t thread, const struct hotspot_layout *layout)
{
    uint64_t start = memory_read_word(thread, layout->counters_start);
    uint64_t size = memory_read_word(thread, layout->counters_end) - start;
    if (start == 0 || size == 0 || size > MOST_COUNTER_BYTES)
        return (struct jvm_memory){0};

    AUTO_FREE uint8_t *bytes = must_calloc(size, 1);
    struct jvm_memory memory =
        jvm_memory_of_counters(bytes, memory_read_some(thread, start, bytes, size));
    if (memory.known)
        memory.code_cache_bytes = read_code_cache(thread, layout);
    return memory;
}
