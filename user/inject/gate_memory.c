#include "user/inject/gate_memory.h"

#include "gate/arch_x86_64.h"
#include "user/base/alloc.h"
#include "user/inject/image.h"
#include "user/proc/memory.h"

#include <string.h>
#include <sys/param.h>

#define ADDRESS_OF(gate, member) ((gate) + GATE_CODE_BYTES + offsetof(struct gate_memory, member))
#define SIZE_OF(member) sizeof(((struct gate_memory *)NULL)->member)

uint64_t gate_size(void)
{
    return GATE_CODE_BYTES + sizeof(struct gate_memory);
}

bool gate_is_at(pid_t thread, uint64_t gate)
{
    char header[GATE_HEADER_BYTES];

    return memory_read(thread, gate, header, sizeof(header)) && gate_image_starts_with(header);
}

bool gate_is_watched(pid_t thread, uint64_t gate)
{
    uint8_t byte;

    return memory_read(thread, gate + gate_image_address(GATE_SAMPLED), &byte, 1) &&
           byte != GATE_UNPROBED_BYTE;
}

/* The address of the file's entry, or of the first free one; 0 if there is neither. */
static uint64_t entry_for(pid_t thread, uint64_t gate, uint64_t bias)
{
    struct gate_allocator entries[GATE_MOST_ALLOCATORS];

    if (!memory_read(thread, ADDRESS_OF(gate, allocators), entries, sizeof(entries)))
        return 0;
    for (size_t i = 0; i < GATE_MOST_ALLOCATORS; i++) {
        if (entries[i].stubs == 0 || entries[i].bias == bias)
            return ADDRESS_OF(gate, allocators) + i * sizeof(*entries);
    }
    return 0;
}

uint64_t gate_find_stubs(pid_t thread, uint64_t gate, uint64_t bias)
{
    uint64_t entry = entry_for(thread, gate, bias);

    return entry ? memory_read_word(thread, entry + offsetof(struct gate_allocator, stubs)) : 0;
}

bool gate_note_stubs(pid_t thread, uint64_t gate, uint64_t bias, uint64_t stubs)
{
    struct gate_allocator noted = {bias, stubs};
    uint64_t entry = entry_for(thread, gate, bias);

    return entry != 0 && memory_write(thread, entry, &noted, sizeof(noted));
}

/* Pages that were never touched stay so. */
static void write_zeroes(pid_t thread, uint64_t address, size_t size)
{
    static const char ZEROES[4096];
    AUTO_FREE char *found = must_calloc(1, size);

    memory_read(thread, address, found, size);
    for (size_t at = 0, step; at < size; at += step) {
        step = MIN(size - at, sizeof(ZEROES) - (address + at) % sizeof(ZEROES));
        if (memcmp(found + at, ZEROES, step) != 0)
            memory_write(thread, address + at, ZEROES, step);
    }
}

struct gate_settings gate_read_settings(pid_t thread, uint64_t gate)
{
    struct gate_settings settings;

    return memory_read(thread, ADDRESS_OF(gate, settings), &settings, sizeof(settings))
               ? settings
               : (struct gate_settings){0};
}

void gate_tune(pid_t thread, uint64_t gate, struct gate_settings settings, int64_t debt)
{
    uint64_t now = gate_cycles();
    int64_t paid_until = (int64_t)now + debt * (int64_t)settings.pace;

    paid_until = paid_until > 0 ? paid_until : 1;
    if (!gate_is_at(thread, gate))
        return;
    memory_write(thread, ADDRESS_OF(gate, settings), &settings, sizeof(settings));
    memory_write(thread, ADDRESS_OF(gate, paid_until), &paid_until, sizeof(paid_until));
    /* Else each thread would first finish a countdown that lets blocks pass. */
    write_zeroes(thread, ADDRESS_OF(gate, threads), SIZE_OF(threads));
}

void gate_forget(pid_t thread, uint64_t gate)
{
    if (gate_is_at(thread, gate) && !gate_is_watched(thread, gate))
        write_zeroes(thread, ADDRESS_OF(gate, blocks), SIZE_OF(blocks));
}
