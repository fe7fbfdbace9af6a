/* The whole screen: tabs, the page in front, the status line and the key bar. */
#pragma once

#include "tui/view.h"

void screen_draw(struct view *view, struct area screen);
