/* The tables in which HotSpot describes its own structures, copied out of a running JVM. */
#pragma once

#include "user/base/vec.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct hotspot_entry {
    char *type;
    char *field;    /* NULL in a type's own entry */
    uint64_t value; /* a field's offset, a static field's address, or a type's size */
};

typedef VEC(struct hotspot_entry) hotspot_entry_list;

/* Takes the addresses of gHotSpotVMStructs and gHotSpotVMTypes. Appends what can be read. */
void hotspot_tables_read(pid_t thread, uint64_t fields, uint64_t types,
                         hotspot_entry_list *entries);

/* NULL if there is none. A NULL `field` asks for the type's size. */
const struct hotspot_entry *hotspot_tables_find(const hotspot_entry_list *entries, const char *type,
                                                const char *field);

void hotspot_tables_free(hotspot_entry_list *entries);
