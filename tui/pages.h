/* The kinds of page. Each is defined in a page_*.c file. */
#pragma once

#include "tui/view.h"

/* What a key needs in order to be offered. */
enum ability {
    CAN_OPEN = 1 << 0,
    CAN_SEARCH = 1 << 1,
    CAN_FILTER = 1 << 2,
    CAN_SORT = 1 << 3,
    HAS_STACKS = 1 << 4,
    HAS_SCOPE = 1 << 5,
    HAS_FRAMES = 1 << 6,
    HAS_ROLES = 1 << 7,
    HAS_TIME = 1 << 8,
    PICKS_WORKER = 1 << 9,
    IS_TEXT = 1 << 10, /* it scrolls, and needs no snapshot */
    CAN_WALK = 1 << 11,

    /* These come from the view's state, and not from its page. */
    CAN_GO_BACK = 1 << 12,
    HAS_SNAPSHOT = 1 << 13,
    IS_LIVE = 1 << 14,
    CAN_TRACE = 1 << 15,
    CAN_SAVE = 1 << 16,
    HAS_OUTPUT = 1 << 17,

    IS_LIST = CAN_OPEN | CAN_SEARCH | CAN_FILTER,
};

struct page_type {
    const char *title;
    unsigned abilities;
    void (*list)(struct view *view, const struct page *page); /* fills view->rows */
    void (*draw)(struct view *view, struct area area);
};

extern const struct page_type OVERVIEW_PAGE, WORKERS_PAGE, POOLS_PAGE, STACKS_PAGE, FLAME_PAGE,
    EVENTS_PAGE, OUTPUT_PAGE, FINDING_PAGE, WORKER_PAGE, POOL_PAGE, FRAMES_PAGE, BLIND_SPOTS_PAGE,
    HELP_PAGE;

const struct page_type *page_type_of(enum page_kind kind);

/* These are about the page in front. */
bool page_is_ready(struct view *view);
unsigned page_abilities(struct view *view);

/* Output is a tab only under `run`. */
size_t page_tab_count(const struct view *view);
