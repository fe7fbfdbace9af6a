#include "user/cli/saved_options.h"

#include "user/export/formats.h"
#include "user/export/report_text.h"

#include <string.h>

bool command_reads_files(enum command command)
{
    return command == COMMAND_VIEW || command == COMMAND_REPORT || command == COMMAND_DIFF;
}

bool option_suits_files(const char *name)
{
    static const char *const NAMES[] = {"--output", "--format", "--domain", "--max-report",
                                        "--no-tui"};

    for (size_t i = 0; i < ARRAY_SIZE(NAMES); i++) {
        if (strcmp(name, NAMES[i]) == 0)
            return true;
    }
    return false;
}

static bool check_files(const struct options *options, struct error *error)
{
    if (options->command == COMMAND_DIFF && options->files.count != 2)
        return error_set(error, "`diff` takes two files; give them as `memwatch diff OLD NEW`");
    if (options->files.count == 0)
        return error_set(error, "no report to read; give a file that `memwatch -o` wrote");
    if (options->watching_option)
        return error_set(error, "%s is for watching, not for reading a report; leave it out",
                         options->watching_option);
    if (options->command == COMMAND_VIEW && (options->output || options->format))
        return error_set(error, "`view` writes no file; use `memwatch report` for that");
    return true;
}

bool check_saved_options(struct options *options, struct error *error)
{
    if (!check_files(options, error))
        return false;
    if (!options->format)
        options->format = format_for_path(options->output);
    if (!options->format)
        return error_set(error,
                         "no format ends as %s does; end it in .txt, .json, .html, .pb.gz or "
                         ".folded, or give --format",
                         options->output);

    bool is_json = options->format->write == export_json;
    if (options->command == COMMAND_DIFF && !is_json && options->format->write != export_text)
        return error_set(error, "`diff` can't write %s; give --format text or --format json",
                         options->format->name);
    if (options->domain && !options->format->is_profile)
        return error_set(error, "--domain picks what a profile shows; give it with --format pprof "
                                "or --format folded");

    /* JSON is for programs, which would rather have it all. A browser would not. */
    if (is_json && !options->has_max_report)
        options->max_report = LARGEST_REPORT;
    return true;
}
