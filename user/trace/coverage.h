/* Says how well a worker is being seen. */
#pragma once

#include "user/trace/worker.h"

/* Copies the worker's facts, and adds its allocators and all its blind spots as they stand. */
void coverage_describe(const struct worker *worker, struct worker_facts *facts);

/* Adds the allocators and the blind spots that one file brings. */
void coverage_describe_module(const struct module *module, struct worker_facts *facts);
