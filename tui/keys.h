/* The keys, in one table that also makes the key bar. */
#pragma once

#include "tui/view.h"

/* False if the key asks to quit. */
bool keys_handle(struct view *view, const struct screen_layout *layout, int key);

/* The caller frees it. */
char *keys_describe(void);
