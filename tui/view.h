/* All that the dashboard remembers: which snapshot it shows, on which page, and how. No I/O. */
#pragma once

#include "tui/canvas.h"
#include "tui/hooks.h"
#include "tui/rows.h"

#define ALL_WORKERS UINT64_MAX

enum { LONGEST_QUERY = 80, DEEPEST_DRILL = 8, DEEPEST_ZOOM = 32 };

enum page_kind {
    PAGE_OVERVIEW,
    PAGE_WORKERS,
    PAGE_POOLS,
    PAGE_STACKS,
    PAGE_FLAME,
    PAGE_EVENTS,
    PAGE_OUTPUT,
    TABS,
    PAGE_FINDING = TABS,
    PAGE_WORKER,
    PAGE_POOL,
    PAGE_FRAMES,
    PAGE_BLIND_SPOTS,
    PAGE_HELP,
    PAGE_KINDS,
};

/* It follows the default row until the user moves it, and from then on the row with `id`. */
struct selection {
    bool is_chosen;
    uint64_t id;
    size_t index;
    size_t top; /* the first row in sight */
};

struct page {
    enum page_kind kind;
    struct selection selection;
    enum order order;
    size_t domains; /* which of the choices in stack_rows.c */
    char filter[LONGEST_QUERY];

    /* What it is about, as far as its kind needs. */
    uint64_t worker_id;
    uint64_t finding_id;
    struct site_place place;
    bool is_past;
    struct stack *stack; /* retained, so that it can still be read once its blocks are freed */
};

/* The flame graph shows only the stacks that begin with `functions`. */
struct zoom {
    VEC(uint32_t) functions;
    size_t earlier_lengths[DEEPEST_ZOOM];
    size_t depth;
};

enum prompt { PROMPT_NONE, PROMPT_SEARCH, PROMPT_FILTER, PROMPT_TRACE, PROMPT_INJECT };

/* What a click does. */
struct hotspot {
    struct area area;
    enum { CLICK_KEY, CLICK_ROW, CLICK_ORDER, CLICK_TIME } kind;
    double value;
};

struct view {
    struct dashboard_hooks hooks;
    struct path_index index;
    struct journal journal;
    struct digest *shown;     /* NULL until the first is ready */
    struct digest *unready;   /* being indexed */
    struct snapshot *waiting; /* the newest, if it is neither of those */
    struct digest *mark;
    struct digest *saving;

    struct page tabs[TABS];
    enum page_kind tab;
    struct page drilled[DEEPEST_DRILL];
    size_t depth;
    row_list rows;       /* of the page in front */
    row_list spare_rows; /* room for working on them */
    size_t default_row;  /* selected until the user moves */
    bool rows_are_stale;
    uint64_t last_worker_id; /* that was selected */

    bool is_paused;
    bool is_by_role;
    bool shows_plumbing;
    bool has_cursor;
    double cursor;         /* a time in the past */
    VEC(uint64_t) toggled; /* ids of rows that the user has folded or unfolded */
    struct zoom zoom;
    char search[LONGEST_QUERY];

    enum prompt prompt;
    uint64_t worker_to_trace;
    char *answer; /* to the last key; the next one takes it away */
    char *notice;
    bool wants_to_quit;
    bool wants_redraw;

    /* As last drawn. */
    int width;
    int rows_in_sight;
    VEC(struct hotspot) hotspots;
};

struct view *view_create(struct dashboard_hooks hooks);
void view_destroy(struct view *view);

/* Takes over `snapshot`, which is shown once view_work() has indexed it. */
void view_offer(struct view *view, struct snapshot *snapshot);
bool view_has_work(const struct view *view);

/* Takes a few milliseconds. True if another snapshot is now shown. */
bool view_work(struct view *view);

/* The page in front. */
struct page *view_page(struct view *view);
void view_push(struct view *view, struct page page);
void view_pop(struct view *view);

/* Lists the page's rows again if they are stale. Returns the selected one, or NULL. */
const struct row *view_selected(struct view *view);
void view_select(struct view *view, long index);

/* The cursor's time, or else the snapshot's. */
double view_time(const struct view *view);

bool view_is_toggled(const struct view *view, uint64_t id);
void view_toggle(struct view *view, uint64_t id);

/* Takes over `text`, which may be NULL. */
void view_answer(struct view *view, char *text);

void view_add_hotspot(struct view *view, struct hotspot hotspot);
