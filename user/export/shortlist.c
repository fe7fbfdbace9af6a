#include "user/export/shortlist.h"

#include "user/model/headline.h"

#include <string.h>

static bool is_same_line(const struct frame *a, const struct frame *b)
{
    return a && b && a->line == b->line && (a->line > 0 || a->address == b->address) &&
           strcmp(a->function ?: "", b->function ?: "") == 0;
}

bool shortlist_admit(struct shortlist *list, const struct stack *stack, enum domain domain)
{
    if (list->count == LONGEST_SHORTLIST)
        return false;
    const struct frame *headline = headline_frame(stack);

    for (size_t i = 0; domain_is_pages(domain) && i < list->count; i++) {
        if (is_same_line(list->headlines[i], headline))
            return false;
    }
    list->headlines[list->count++] = headline;
    return true;
}
