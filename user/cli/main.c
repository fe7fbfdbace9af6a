#include "user/base/alloc.h"
#include "user/cli/commands.h"
#include "user/cli/say.h"

static int dispatch(const struct options *options)
{
    struct signals signals;
    struct error error;

    if (options->command == COMMAND_HELP) {
        options_write_help(stdout);
        return STATUS_DONE;
    }
    if (options->command == COMMAND_VERSION) {
        puts("memwatch " MEMWATCH_VERSION);
        return STATUS_DONE;
    }
    if (options->command == COMMAND_DOCTOR)
        return command_doctor(options);
    if (options->command == COMMAND_VIEW)
        return command_view(options);
    if (options->command == COMMAND_REPORT)
        return command_report(options);
    if (options->command == COMMAND_DIFF)
        return command_diff(options);
    alloc_stay_lean();
    if (!signals_open(&signals, &error))
        return say_failure(&error, STATUS_FAILED);
    return options->command == COMMAND_RUN ? command_run(options, &signals)
                                           : command_watch(options, &signals);
}

int main(int argc, char **argv)
{
    struct options options;
    struct error error;

    (void)argc;
    int status = options_parse(&options, argv, &error) ? dispatch(&options)
                                                       : say_failure(&error, STATUS_USAGE);
    options_free(&options);
    return status;
}
