/* Makes a snapshot smaller by folding the small and the old into "other", with totals intact. */
#pragma once

#include "user/model/snapshot.h"

/*
 * A copy whose report takes about `budget` bytes, with blind spots that count what was folded; or
 * NULL if the snapshot fits as it is. The copy borrows pools' names from the original.
 */
struct snapshot *snapshot_fold(const struct snapshot *snapshot, int64_t budget);
