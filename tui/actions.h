/* What the keys do that do not just move. These have the form that the key table calls. */
#pragma once

#include "tui/view.h"

void act_quit(struct view *view, int unused);
void act_redraw(struct view *view, int unused);
void act_mark(struct view *view, int unused);
void act_pause(struct view *view, int unused);
void act_save(struct view *view, int unused);

/* Asks first if it would start tracing. */
void act_trace(struct view *view, int unused);
void act_inject(struct view *view, int unused);

/* Each goes on to the next choice. */
void act_sort(struct view *view, int unused);
void act_group(struct view *view, int unused);
void act_unfold(struct view *view, int unused);
void act_choose_domain(struct view *view, int unused);
void act_choose_scope(struct view *view, int unused);

void act_sort_by(struct view *view, enum order order);
