/* Made-up snapshots for the dashboard's tests and benchmark. */
#pragma once

#include "user/model/snapshot.h"

enum { TRAINER = 4300, LEAKER, SIBLING, PAUSED_LOADER, RECYCLED, KILLED, ODD_NAME };

/*
 * A training job after `time` seconds, at least 100, with one of all that the dashboard shows.
 * LEAKER gains 2 MB a second in decode_frame. A worker's id is its PID.
 */
struct snapshot *sample_job(double time);

/*
 * A job in which no two stacks are the same. The first snapshot's
 * stacks are reused by the later.
 */
struct snapshot *sample_crowd(size_t workers, size_t stacks_each);
struct snapshot *sample_crowd_later(const struct snapshot *earlier);

/* The one of `snapshot` that has this PID. */
struct worker_picture *sample_worker(const struct snapshot *snapshot, pid_t pid);
