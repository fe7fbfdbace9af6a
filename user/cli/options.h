/* The command line. One table in options.c drives both the parser and the help. */
#pragma once

#include "user/trace/tracer.h"

#include <stdio.h>

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_GROWS = 3,
};

enum command {
    COMMAND_WATCH,
    COMMAND_RUN,
    COMMAND_DOCTOR,
    COMMAND_VIEW,
    COMMAND_REPORT,
    COMMAND_DIFF,
    COMMAND_HELP,
    COMMAND_VERSION,
};

struct options {
    enum command command;
    pid_list pids;
    const char *cgroup;
    char **program; /* for `run`; ends with NULL */
    const char *output;
    double duration; /* infinite unless given */
    double interval;
    struct tracing_policy policy;
    double fail_over; /* in bytes per second; infinite unless given */
    bool no_tui;
    pool_spec_list pools;
    struct tracer_limits limits;
    const char *metrics;
    uint64_t max_report; /* in bytes */
    bool has_max_report;
    char **words; /* all of the command line */

    /* For the commands that read reports. */
    VEC(const char *) files;
    const struct format *format;
    const char *domain;
    const char *watching_option; /* one that was given, and means nothing to them */
};

/* `options` points into `argv`, and must be freed whatever the result. */
bool options_parse(struct options *options, char **argv, struct error *error);
void options_free(struct options *options);
void options_write_help(FILE *out);
