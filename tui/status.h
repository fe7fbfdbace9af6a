/* The line that says how the view is narrowed, what watching costs, and what it can't see. */
#pragma once

#include "tui/view.h"

void status_draw(struct view *view, struct area line);
