/*
 * A snapshot, indexed so that any page can be made from it within a key press. Indexing a large one
 * takes longer than that, so it is done in small steps, with keys served between them.
 */
#pragma once

#include "tui/functions.h"
#include "user/base/hash.h"
#include "user/model/snapshot.h"

/* Has no padding. */
struct path_key {
    uint64_t stack_key;
    struct site_place place;
    uint64_t is_past; /* a window left it, so it is never added to what is live */
};

/* A stack in one place, as function numbers: first a label for the place, then outermost first. */
struct call_path {
    struct path_key key;
    uint32_t slot; /* small, and no other path's while this one lives */
    uint32_t length;
    uint32_t folded_length;
    size_t users;
    UT_hash_handle hh;
    uint32_t functions[]; /* all of them, and then those that are not plumbing */
};

/* What digests share. A zeroed one is empty. */
struct path_index {
    struct function_table functions;
    struct call_path *paths;
    uint32_t slots;
    VEC(uint32_t) free_slots;
};

/* Repeats what adding up sites needs of the path, since fetching that would miss the cache. */
struct digested_site {
    struct call_path *path;
    uint64_t id;
    uint32_t slot;
};

struct digested_worker {
    uint64_t id;
    const struct worker_picture *picture;
    VEC(struct digested_site) sites;
};

struct digest {
    struct snapshot *snapshot;
    struct path_index *index;
    VEC(struct digested_worker) workers; /* by id */
    size_t finished_workers;
    size_t running;
    bool has_cuda;
    int references;
};

/* Takes over `snapshot`. */
struct digest *digest_create(struct path_index *index, struct snapshot *snapshot);

/* Works for a few milliseconds. True once it is ready for use. */
bool digest_step(struct digest *digest);

struct digest *digest_retain(struct digest *digest);

/* Takes NULL. */
void digest_release(struct digest *digest);

/* NULL if there is none. A PID can have been reused, so `time` says which holder is meant. */
const struct worker_picture *digest_worker(const struct digest *digest, uint64_t id);
const struct worker_picture *digest_worker_by_pid(const struct digest *digest, uint32_t host,
                                                  pid_t pid, double time);

struct path_key path_key_of(const struct worker_picture *worker, const struct stack *stack,
                            struct site_place place);

uint64_t path_key_id(struct path_key key);

/* Makes an id from that of a parent, and one of its parts. */
uint64_t row_id(uint64_t parent, uint64_t part);

static inline bool is_running(const struct worker_picture *worker)
{
    return worker->facts.exit.reason == STILL_RUNNING;
}
