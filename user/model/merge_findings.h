/* The part of merging that tells which findings are one problem in many places. */
#pragma once

#include "user/model/snapshot.h"

/*
 * Puts the worst finding of each problem first, by the problem's rate over all hosts, and adds
 * that rate to its evidence. The repeats follow, so that one problem can't crowd out the others.
 */
void rank_merged_findings(struct snapshot *whole);
