/* Rows for stacks: the sites of one worker or of many, added up by stack and place. */
#pragma once

#include "tui/view.h"

/* The groups of domains that a page can be narrowed to. The first is all of them. */
enum { DOMAIN_CHOICES = 7 };
const char *domain_choice_name(size_t choice);

/* Fills the view's empty rows with the stacks that the page is about, filtered but unsorted. */
void list_stacks(struct view *view, const struct page *page);

/* The same, in the page's order. */
void list_sorted_stacks(struct view *view, const struct page *page);

/* "all workers" are those that run; or, once none does, each as it was at its exit. */
bool page_covers_worker(const struct view *view, const struct page *page,
                        const struct worker_picture *worker);

/* "worker 4312" or "running workers". */
struct short_text word_scope(const struct view *view, const struct page *page);

/* Why the page has no stacks. The caller frees it. */
char *word_no_stacks(const struct view *view, const struct page *page);
