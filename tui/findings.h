/* Ties findings to rows, and to the same finding in the next snapshot. */
#pragma once

#include "tui/view.h"

uint64_t finding_id(const struct finding *finding);

/* NULL if it no longer holds. */
const struct finding *finding_by_id(const struct view *view, uint64_t id);

/* NULL if that worker has been forgotten. */
const struct worker_picture *finding_worker(const struct view *view, const struct finding *finding,
                                            size_t index);

enum style finding_style(const struct finding *finding);
