#include "user/elf/vtables.h"

#include "user/elf/elf_file.h"
#include "user/elf/relocations.h"

#include <string.h>

/*
 * By the Itanium ABI, a type_info is a vtable pointer and then a pointer to the
 * name. A vtable is a zero, a pointer to the type_info, and then the slots.
 */
enum { WORD = sizeof(uint64_t) };

struct search {
    relocation_list pointers;
    elf_segment_list code;
};

/* An abstract class's two destructor slots are null, and so have no relocation. */
static bool read_slot(const struct search *search, uint64_t address, struct vtable *vtable)
{
    const struct relocation *pointer = relocations_at(&search->pointers, address);
    unsigned slot = vtable->slot_count;
    uint64_t offset;

    if (!pointer)
        return slot < 2;
    if (pointer->import && strcmp(pointer->import, "__cxa_pure_virtual") == 0)
        vtable->pure_slots |= 1U << slot;
    else if (pointer->import)
        return strncmp(pointer->import, "_ZT", strlen("_ZT")) != 0; /* else the next table's data */
    else if (elf_segments_locate(&search->code, pointer->target, 1, &offset))
        vtable->functions[slot] = pointer->target;
    else
        return false;
    return true;
}

/* A derived class's type_info points at this one too, but not from behind a zero. */
static size_t find_tables(const struct search *search, uint64_t type_info, struct vtable *vtable)
{
    size_t found = 0;

    vec_for_each (pointer, &search->pointers) {
        struct vtable candidate = {0};

        if (pointer->target != type_info || !pointer->is_data ||
            relocations_at(&search->pointers, pointer->address - WORD))
            continue;
        while (candidate.slot_count < MAX_VTABLE_SLOTS &&
               read_slot(search, pointer->address + (uint64_t)WORD * (candidate.slot_count + 1),
                         &candidate))
            candidate.slot_count++;
        if (candidate.slot_count > 2) {
            *vtable = candidate;
            found++;
        }
    }
    return found;
}

bool vtable_find(Elf *elf, const char *rtti_name, struct vtable *vtable)
{
    uint64_t name = elf_file_find_constant(elf, rtti_name, strlen(rtti_name) + 1, 0);
    if (name == 0)
        return false;
    struct search search = {0};
    size_t found = 0;

    relocations_read(elf, &search.pointers);
    elf_file_code_segments(elf, &search.code);
    /* The text can also be the tail of a longer name, which nothing points at. */
    for (; name != 0;
         name = elf_file_find_constant(elf, rtti_name, strlen(rtti_name) + 1, name + 1)) {
        vec_for_each (pointer, &search.pointers) {
            if (pointer->target == name && pointer->is_data)
                found += find_tables(&search, pointer->address - WORD, vtable);
        }
    }
    vec_free(&search.pointers);
    vec_free(&search.code);
    return found == 1;
}
