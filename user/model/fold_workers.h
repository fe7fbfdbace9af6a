/* The part of folding that deals with workers and their sites. */
#pragma once

#include "user/model/report_budget.h"

/* Gives `folded` copies of the workers that fit. The rest are added up in workers with PID 0. */
void fold_workers(struct snapshot *folded, const struct snapshot *whole,
                  struct report_budget *budget);

/* Keeps the sites that fit, of pictures that `folded` alone holds. The rest become "other". */
void fold_sites(struct snapshot *folded, struct report_budget *budget);
