/* Whether a row contains some text, in any case. A stack is searched through all of its frames. */
#pragma once

#include "tui/view.h"

struct matcher {
    const struct view *view;
    const char *text;
    unsigned char *verdicts; /* by function, as they become known */
};

#define AUTO_MATCHER CLEANUP(matcher_free) struct matcher

/* Empty text matches all. */
struct matcher matcher_create(const struct view *view, const char *text);
void matcher_free(struct matcher *matcher);

bool matcher_accepts(struct matcher *matcher, const struct row *row);

/* Makes a search faster that will soon try the rows after `index`. */
void matcher_look_ahead(const row_list *rows, size_t index);

/* Drops those of the view's rows, from `first` on, that do not contain `text`. */
void filter_rows(struct view *view, size_t first, const char *text);
