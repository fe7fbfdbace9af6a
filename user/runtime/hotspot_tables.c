#include "user/runtime/hotspot_tables.h"

#include "user/proc/memory.h"

#include <string.h>

enum { MOST_ENTRIES = 4096, LONGEST_NAME = 64 };

/* Both have had this form since JDK 6. A table ends at an entry without a type. */
struct field_entry {
    uint64_t type;
    uint64_t field;
    uint64_t field_type;
    int32_t is_static;
    uint64_t offset;
    uint64_t address;
};

struct type_entry {
    uint64_t type;
    uint64_t base_type;
    int32_t kinds[3];
    uint64_t size;
};

static char *read_name(pid_t thread, uint64_t address)
{
    char name[LONGEST_NAME + 1] = {0};

    memory_read_some(thread, address, name, LONGEST_NAME);
    return must_strdup(name);
}

static void read_fields(pid_t thread, uint64_t table, hotspot_entry_list *entries)
{
    AUTO_FREE struct field_entry *rows = must_calloc(MOST_ENTRIES + 1, sizeof(*rows));

    memory_read_some(thread, table, rows, MOST_ENTRIES * sizeof(*rows));
    for (const struct field_entry *row = rows; row->type; row++)
        vec_push(entries,
                 (struct hotspot_entry){read_name(thread, row->type), read_name(thread, row->field),
                                        row->is_static ? row->address : row->offset});
}

static void read_types(pid_t thread, uint64_t table, hotspot_entry_list *entries)
{
    AUTO_FREE struct type_entry *rows = must_calloc(MOST_ENTRIES + 1, sizeof(*rows));

    memory_read_some(thread, table, rows, MOST_ENTRIES * sizeof(*rows));
    for (const struct type_entry *row = rows; row->type; row++)
        vec_push(entries, (struct hotspot_entry){read_name(thread, row->type), NULL, row->size});
}

void hotspot_tables_read(pid_t thread, uint64_t fields, uint64_t types, hotspot_entry_list *entries)
{
    read_fields(thread, memory_read_word(thread, fields), entries);
    read_types(thread, memory_read_word(thread, types), entries);
}

const struct hotspot_entry *hotspot_tables_find(const hotspot_entry_list *entries, const char *type,
                                                const char *field)
{
    vec_for_each (entry, entries) {
        if (strcmp(entry->type, type) == 0 &&
            (field && entry->field ? strcmp(entry->field, field) == 0 : field == entry->field))
            return entry;
    }
    return NULL;
}

void hotspot_tables_free(hotspot_entry_list *entries)
{
    vec_for_each (entry, entries) {
        free(entry->type);
        free(entry->field);
    }
    vec_free(entries);
}
