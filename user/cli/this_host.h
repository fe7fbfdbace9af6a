/* This machine and this run of memwatch, as a report names them. */
#pragma once

#include "user/cli/options.h"
#include "user/model/host.h"

/* Its texts are the caller's. */
struct host this_host(const struct options *options);
