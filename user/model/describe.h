/*
 * A snapshot in words, for the dashboard and for plain text alike. Every result
 * is one line that is safe to send to a terminal, and that the caller frees.
 */
#pragma once

#include "user/model/snapshot.h"

extern const char WORKER_COLUMNS[];
extern const char SITE_COLUMNS[];

/* "after 45s: 4 running, 2 exited; heap 12.5 MB, +2.0 MB/s" */
char *describe_totals(const struct snapshot *snapshot);

/* Rows to go under WORKER_COLUMNS and SITE_COLUMNS. An estimate is marked with "~". */
char *describe_worker(const struct worker_picture *worker);
char *describe_site(const struct site *site);

/* "heap", "cuda:0", "cuda-pinned", "tvm.pooled"; or, for what a stack made a pool hold, "tvm.pooled
 * grew". */
char *describe_place(struct site_place place);

/* "decode_frame (codec.c:41)", "PyRun_File (python3)" or "libfoo.so+0x1a2b". */
char *describe_frame(const struct frame *frame);

/* "[incomplete: why]" */
char *describe_cut(enum stack_cut cut);

/* Why a worker has no sites to show. */
char *describe_no_sites(const struct worker_picture *worker);

/* One spot of each kind that occurs, gravest first, summed over all workers. The caller frees the
 * list. */
blind_spot_list describe_blind_spots(const struct snapshot *snapshot);
