/* The commands, one to a file. Each reports its own errors and returns the exit status. */
#pragma once

#include "user/cli/options.h"
#include "user/cli/signals.h"

int command_watch(const struct options *options, const struct signals *signals);
int command_run(const struct options *options, const struct signals *signals);
int command_doctor(const struct options *options);
int command_view(const struct options *options);
int command_report(const struct options *options);
int command_diff(const struct options *options);
