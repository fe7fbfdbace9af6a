/* Adds each JVM's own figures to an observation. */
#pragma once

#include "user/base/observation.h"
#include "user/trace/kernel.h"

/* An exited worker has none. */
void jvm_watch_fill(const struct kernel *kernel, struct observation *observation);
