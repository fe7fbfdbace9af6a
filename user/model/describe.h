/*
 * A snapshot in words, for the dashboard and for plain text alike. Every result
 * is one line that is safe to send to a terminal, and that the caller frees.
 */
#pragma once

#include "user/base/units.h"
#include "user/model/snapshot.h"

extern const char WORKER_COLUMNS[];
extern const char SITE_COLUMNS[];

/* "after 45s: 4 running, 2 exited; memory 12.5 MB, +2.0 MB/s" */
char *describe_totals(const struct snapshot *snapshot);

/* Rows to go under WORKER_COLUMNS and SITE_COLUMNS. An estimate is marked with "~". */
char *describe_worker(const struct worker_picture *worker);
char *describe_site(const struct site *site);

/* SITE_COLUMNS with the worker's PID and, if a past window left its heap's sites, that time. */
char *describe_sites_heading(const struct worker_picture *worker);

/* "[mmap, ~2.0 MB resident] [cut] "; empty for a whole stack in the heap. */
char *describe_site_tags(const struct site *site);

/* "load (train.py:12) > decode_frame (codec.c:41)". */
char *describe_headline(const struct stack *stack);

struct short_text describe_bytes(int64_t bytes, bool estimated);   /* "~1.5 MB" */
struct short_text describe_share(double share);                    /* "12%", "<1%" */
struct short_text describe_tracing(const struct tracing *tracing); /* "exact    3%" */
struct short_text describe_exit(struct worker_exit exit); /* "running", "exit 0", "SIGKILL" */

/* Without the program's directory, which would crowd out the arguments. Not yet made safe. */
const char *short_command(const char *command);

/*
 * "heap", "mmap shared", "cuda:0", "cuda-pinned", "tvm.pooled"; or, for what a stack made a pool
 * hold, "tvm.pooled grew".
 */
char *describe_place(struct site_place place);

/* "decode_frame (codec.c:41)", "PyRun_File (python3)" or "libfoo.so+0x1a2b". */
char *describe_frame(const struct frame *frame);

/* "[incomplete: why]" */
char *describe_cut(enum stack_cut cut);

/* Why a worker has no sites to show. */
char *describe_no_sites(const struct worker_picture *worker);

/*
 * One spot of each kind that occurs, gravest first, summed over all
 * workers. The caller frees the list.
 */
blind_spot_list describe_blind_spots(const struct snapshot *snapshot);
