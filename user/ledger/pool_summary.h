/* Sums up a pool's books for an observation. */
#pragma once

#include "user/ledger/books.h"

/* Whether that pool, where it names no device, has been seen to get its buffers from the heap. */
bool pool_summary_is_on_heap(const struct books *books, const char *name);

/* Appends one reading for each pool and device that has seen any use. */
void pool_summary_add_all(const struct books *books, double now, pool_reading_list *readings);

/* Adds a blind spot for each --pool whose calls suggest that it is described wrongly. */
void pool_summary_add_doubts(const struct books *books, blind_spot_list *spots);
