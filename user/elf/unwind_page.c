#include "user/elf/unwind_page.h"

#include <stdint.h>
#include <string.h>

static const uint32_t FARTHEST_ROW = UINT32_MAX >> ROW_RULE_BITS;

/* Adds the rule if it is new. Gives RULES_PER_PAGE if there is no room for that. */
static uint32_t index_rule(struct unwind_page *page, uint32_t *rule_count, struct unwind_rule rule)
{
    uint32_t index = 0;

    while (index < *rule_count && memcmp(&page->rules[index], &rule, sizeof(rule)) != 0)
        index++;
    if (index == *rule_count && index < RULES_PER_PAGE)
        page->rules[(*rule_count)++] = rule;
    return index;
}

size_t unwind_page_fill(struct unwind_page *page, const struct unwind_row *rows, size_t count)
{
    uint32_t rule_count = 0;

    *page = (struct unwind_page){.address = rows[0].address};
    for (size_t i = 0; i < count && i < ROWS_PER_PAGE; i++) {
        uint32_t distance = rows[i].address - page->address;
        uint32_t index = index_rule(page, &rule_count, rows[i].rule);

        if (distance > FARTHEST_ROW || index == RULES_PER_PAGE)
            break;
        page->rows[page->row_count++] = distance << ROW_RULE_BITS | index;
    }
    return page->row_count;
}
