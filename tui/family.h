/* Arranges the view's rows of workers, keeping siblings in the order that they have. */
#pragma once

#include "tui/view.h"

/* Each beneath its parent. */
void arrange_as_tree(struct view *view);

/* Each beneath its role, with those that have exited folded into one row. */
void arrange_by_role(struct view *view, enum order order);
