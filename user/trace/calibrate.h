/* Measures what a probe costs on this machine, by probing memwatch itself. */
#pragma once

#include "user/trace/links.h"

/* Sets the trap costs in the kernel's globals; to typical ones, if it can't measure. */
void calibrate_traps(const struct kernel *kernel, struct job_pool *closer);
