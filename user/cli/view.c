/* memwatch view FILE */
#include "tui/dashboard.h"
#include "user/cli/commands.h"
#include "user/cli/saved.h"
#include "user/cli/say.h"
#include "user/export/formats.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* False if one asks to stop. */
static bool serve_signals(struct dashboard *dashboard, const struct signals *signals)
{
    for (struct signalfd_siginfo signal; signals_read(signals, &signal);) {
        if (signal_asks_to_stop((int)signal.ssi_signo))
            return false;
        if (signal.ssi_signo == SIGWINCH)
            dashboard_resize(dashboard);
    }
    return true;
}

static void serve(struct dashboard *dashboard, const struct signals *signals)
{
    struct pollfd sources[] = {{signals->fd, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    const struct pollfd *keys = &sources[1];

    while (serve_signals(dashboard, signals)) {
        int ready = poll(sources, ARRAY_SIZE(sources), dashboard_has_work(dashboard) ? 0 : -1);

        if (ready == 0)
            dashboard_work(dashboard);
        else if (ready > 0 && keys->revents &&
                 (keys->revents != POLLIN || !dashboard_read_keys(dashboard)))
            return;
    }
}

/* The report itself may have come through standard input. */
static bool find_keyboard(void)
{
    if (isatty(STDIN_FILENO))
        return true;

    AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    return terminal >= 0 && dup2(terminal, STDIN_FILENO) == STDIN_FILENO;
}

static void write_text(const void *snapshot, FILE *out)
{
    export_text(&(struct export_request){.snapshot = snapshot}, out);
}

/* The dashboard takes `*snapshot` over, if there is one. */
static int show(const struct options *options, struct snapshot **snapshot)
{
    struct signals signals;
    struct error error;

    if (!options->no_tui && isatty(STDOUT_FILENO) && find_keyboard()) {
        if (!signals_open(&signals, &error))
            return say_failure(&error, STATUS_FAILED);

        struct dashboard *dashboard = dashboard_open((struct dashboard_hooks){0});
        if (dashboard) {
            dashboard_show(dashboard, *snapshot);
            *snapshot = NULL;
            serve(dashboard, &signals);
            dashboard_close(dashboard);
            return STATUS_DONE;
        }
    }
    return saved_write(options, write_text, *snapshot, &error) ? STATUS_DONE
                                                               : say_failure(&error, STATUS_FAILED);
}

int command_view(const struct options *options)
{
    struct error error;
    struct snapshot *snapshot = saved_read_merged(options, &error);
    int status = snapshot ? show(options, &snapshot) : say_failure(&error, STATUS_FAILED);

    snapshot_destroy(snapshot);
    return status;
}
