/* Makes one snapshot of those from many hosts or runs. */
#pragma once

#include "user/model/snapshot.h"

typedef VEC(struct snapshot *) snapshot_list;

/*
 * Takes over the parts, of which there is at least one, and empties the list. They must have been
 * read from files, since their pictures and stacks are changed in place. Times are counted from
 * the earliest start, and roles of the same name become one.
 */
struct snapshot *snapshots_merge(snapshot_list *parts);

void snapshots_destroy(snapshot_list *snapshots);
