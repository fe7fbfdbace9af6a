/* Parts that several pages have. */
#pragma once

#include "tui/view.h"

/* Draws a rule with a title at the top of `area`, and takes that line off it. */
void panel_title(struct area *area, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Wraps text at the top of `area`, and takes the lines used off it. */
void panel_paragraph(struct area *area, enum style style, const char *text);

/*
 * The headline, the library call beneath it, and its callers.
 * Plumbing is left out unless asked for.
 */
void panel_stack(const struct view *view, struct area area, const struct stack *stack);

/* The same for every stack, so that a table above it does not jump as the selection moves. */
enum { STACK_PANEL_HEIGHT = 12 };

/* What a worker's growth is made of, under a title. */
void panel_split(struct area area, const struct worker_picture *worker);
int panel_split_height(const struct worker_picture *worker);

/* A badge, and text that hangs beside it. Returns the lines needed. */
int panel_banner(struct area area, enum style badge_style, const char *badge, const char *text);
int panel_finding(struct area area, const struct finding *finding, enum style badge_style);

/* Which stacks the page has, and how they are weighed. */
void panel_stack_choices(struct view *view, struct area line);
