#include "user/trace/unwind_table.h"

#include "user/elf/elf_file.h"
#include "user/elf/unwind_page.h"
#include "user/elf/unwind_rows.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

static bool upload(struct unwind_table *table, const unwind_row_list *rows)
{
    for (size_t first = 0; first < rows->count;) {
        struct list_key key = {table->module, table->page_count};
        struct unwind_page page;

        first += unwind_page_fill(&page, &rows->items[first], rows->count - first);
        if (!kernel_map_put(table->kernel->maps.unwind_pages, &key, &page))
            return false;
        table->page_count++;
    }
    /* Last, since this is what makes the unwinder use the pages. */
    return kernel_map_put(table->kernel->maps.unwind_tables, &table->module, &table->page_count);
}

static bool build(struct unwind_table *table, struct error *error)
{
    AUTO_ELF Elf *elf = elf_file_open(table->fd, error);
    if (!elf)
        return false;

    unwind_row_list rows = {0};
    bool is_whole = unwind_rows_build(elf, table->cancelled, &rows, error);
    if (!upload(table, &rows))
        is_whole = error_set(error, "its unwind table does not fit: %s", strerror(errno));
    vec_free(&rows);
    return is_whole;
}

void unwind_table_build(void *argument)
{
    struct unwind_table *table = argument;
    struct error error;

    if (!*table->cancelled && !build(table, &error))
        table->problem = must_strdup(error.message);
    table->is_building = false;
}

void unwind_table_unload(struct unwind_table *table)
{
    bpf_map_delete_elem(table->kernel->maps.unwind_tables, &table->module);
    for (struct list_key key = {table->module, 0}; key.index < table->page_count; key.index++)
        bpf_map_delete_elem(table->kernel->maps.unwind_pages, &key);
}
