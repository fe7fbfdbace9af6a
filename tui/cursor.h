/* The cursor through time. Workers and pools are shown as their curves have them at that time. */
#pragma once

#include "tui/view.h"

/* A time at or past the snapshot's ends the cursor. */
void cursor_place(struct view *view, double time);

/* To the next point of the job's history, or the next event, in that direction. */
void cursor_step(struct view *view, int direction);
void cursor_jump(struct view *view, int direction);

/* The latest event up to the cursor, or NULL. The caller frees it. */
char *cursor_describe_event(const struct view *view);
