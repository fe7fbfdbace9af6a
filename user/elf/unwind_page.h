/* Packs unwind rows into the pages that BPF searches. */
#pragma once

#include "bpf/abi/unwind.h"

#include <stddef.h>

/* Takes as many of the sorted rows as fit, and says how many. `count` must be at least 1. */
size_t unwind_page_fill(struct unwind_page *page, const struct unwind_row *rows, size_t count);
