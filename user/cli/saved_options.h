/* The command line of the commands that read saved reports: view, report and diff. */
#pragma once

#include "user/cli/options.h"

bool command_reads_files(enum command command);

/* Whether the option, by its long name, means anything to those commands. */
bool option_suits_files(const char *name);

/* Call once all is parsed. Settles the format, and what depends on it. */
bool check_saved_options(struct options *options, struct error *error);
