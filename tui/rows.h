/* What a page lists: all that can be selected, sorted and searched. */
#pragma once

#include "tui/digest.h"
#include "tui/journal.h"

enum row_kind {
    ROW_TEXT,
    ROW_FINDING,
    ROW_WORKER,
    ROW_ROLE,
    ROW_GENERATIONS, /* a role's exited workers */
    ROW_POOL,
    ROW_STACK,
    ROW_FRAME,
    ROW_PLUMBING, /* `count` frames, folded */
    ROW_BOX,      /* of the flame graph */
    ROW_EVENT,
};

enum order { ORDER_GROWTH, ORDER_SIZE, ORDER_COUNT, ORDER_NONE };

/* After a mark, `growth`, `bytes` and `count` are changes since then. */
struct row {
    uint64_t id; /* the same in the next snapshot, so that the selection can stay on it */
    enum row_kind kind;
    bool estimated;
    bool is_gone; /* a stack that held something at the mark, and nothing now */
    int64_t growth;
    int64_t rate;
    int64_t bytes;
    int64_t count;
    const struct worker_picture *worker; /* NULL if it is of none, or of several */
    char *text;                          /* owned; for a worker, its branch of the tree */
    union {
        const char *label; /* of text */
        const struct finding *finding;
        const struct role *role;
        size_t pool;
        size_t frame;
        struct {
            const struct call_path *path;
            const struct site *site; /* one of those that it adds up */
            int64_t resident_bytes;
            double window_time; /* the earliest */
        } stack;
        struct {
            const struct call_path *path; /* of its heaviest stack */
            const struct site *site;
            int parent; /* an index among the rows, or -1 */
            int level;
            int left;
            int width;
        } box;
        struct {
            double time;
            const struct event *traced; /* one of these two */
            const struct milestone *milestone;
        } event;
    };
};

typedef VEC(struct row) row_list;

/* Keeps the room. */
void rows_clear(row_list *rows);

/* Sorts the rows from `first` on, the greatest first. `spare` is only room, kept for reuse. */
void rows_sort(row_list *rows, row_list *spare, size_t first, enum order order);
