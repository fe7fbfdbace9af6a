/* memwatch doctor [-p PID] */
#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/proc/host.h"
#include "user/trace/checkup.h"

static const char *const VERDICTS[] = {
    [VERDICT_OK] = "ok",
    [VERDICT_WARNING] = "warn",
    [VERDICT_FAILURE] = "FAIL",
};

/* Prints the lines and frees them. Returns whether none is a failure. */
static bool write_out(checkup *lines)
{
    bool is_usable = true;

    vec_for_each (line, lines) {
        AUTO_FREE char *text = text_to_printable(line->text);

        printf("  %-4s  %-11s  %s\n", VERDICTS[line->verdict], line->subject, text);
        is_usable &= line->verdict != VERDICT_FAILURE;
        free(line->text);
    }
    vec_free(lines);
    return is_usable;
}

int command_doctor(const struct options *options)
{
    checkup lines = {0};

    printf("This machine, Linux %s:\n", host_kernel_release().text);
    checkup_machine(&lines, options->limits, &options->pools);
    bool is_usable = write_out(&lines);

    vec_for_each (pid, &options->pids) {
        printf("PID %d:\n", *pid);
        checkup_target(&lines, *pid, &options->pools);
        is_usable &= write_out(&lines);
    }
    puts(is_usable ? "memwatch can watch here."
                   : "memwatch can't watch until each FAIL is mended.");
    return is_usable ? STATUS_DONE : STATUS_FAILED;
}
