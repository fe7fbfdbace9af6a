#include "user/cli/relay_process.h"

#include "user/base/alloc.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 4096,
    CHUNKS_IN_A_TERMINAL = 64, /* more than its buffers hold; a chatty command never runs dry */
    FOREGROUND_CHECK_MILLISECONDS = 500,
};

struct relay_state {
    int master;
    int spool;
    int control; /* -1 once memwatch has gone */
    bool is_released;
    bool output_has_ended;
    bool input_has_ended;
};

/* Returns how much was written before it failed. */
static size_t write_all(int fd, const char *bytes, size_t count)
{
    size_t done = 0;

    while (done < count) {
        ssize_t written = write(fd, bytes + done, count - done);

        if (written > 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return done;
}

static void release(struct relay_state *state)
{
    char chunk[CHUNK_BYTES];
    ssize_t count;

    for (off_t offset = 0;
         !state->is_released && (count = pread(state->spool, chunk, sizeof(chunk), offset)) > 0;
         offset += count)
        write_all(STDOUT_FILENO, chunk, (size_t)count);
    state->is_released = true;
}

/* False if there was nothing. On a full disk, a scrambled screen is better than lost output. */
static bool pass_output(struct relay_state *state)
{
    char chunk[CHUNK_BYTES];
    ssize_t count = read(state->master, chunk, sizeof(chunk));

    if (count <= 0) {
        state->output_has_ended = count == 0 || (errno != EAGAIN && errno != EINTR);
        return false;
    }
    size_t kept = state->is_released ? 0 : write_all(state->spool, chunk, (size_t)count);
    if (kept < (size_t)count) {
        release(state);
        write_all(STDOUT_FILENO, chunk + kept, (size_t)count - kept);
    }
    return true;
}

static void send_input(const struct relay_state *state, const char *bytes, ssize_t count)
{
    static const char END_OF_INPUT = CEOF;

    if (write(state->master, count > 0 ? bytes : &END_OF_INPUT, count > 0 ? (size_t)count : 1) < 0)
        errno = 0; /* it is not reading, and a real terminal would drop the excess too */
}

static void pass_input(struct relay_state *state, short events)
{
    char chunk[CHUNK_BYTES];

    send_input(state, chunk, read(STDIN_FILENO, chunk, sizeof(chunk)));
    state->input_has_ended = events & (POLLHUP | POLLERR);
}

static void answer_memwatch(struct relay_state *state)
{
    char request;
    bool has_gone = TEMP_FAILURE_RETRY(read(state->control, &request, 1)) != 1;

    release(state);
    for (int i = 0; i < CHUNKS_IN_A_TERMINAL && pass_output(state); i++)
        continue;
    send(state->control, "", 1, MSG_NOSIGNAL);
    state->input_has_ended = has_gone; /* the keyboard is then the shell's */
    if (has_gone) {
        state->control = -1;
        send_input(state, NULL, 0);
    }
}

void relay_copy_size(int master)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(master, TIOCSWINSZ, &size);
}

/* Signals that would end it are blocked, as in memwatch, and are read only to be dropped. */
void relay_process_run(int master, int spool, int control, const struct signals *signals)
{
    enum { OUTPUT, CONTROL, INPUT, SIGNALS, SOURCES };
    struct relay_state state = {master, spool, control, .input_has_ended = true};

    prctl(PR_SET_NAME, "mw-relay");
    while (!state.output_has_ended || state.control >= 0) {
        bool may_read = !state.input_has_ended && tcgetpgrp(STDIN_FILENO) == getpgrp();
        struct pollfd sources[SOURCES] = {
            [OUTPUT] = {state.output_has_ended ? -1 : master, POLLIN, 0},
            [CONTROL] = {state.control, POLLIN, 0},
            [INPUT] = {may_read ? STDIN_FILENO : -1, POLLIN, 0},
            [SIGNALS] = {signals->fd, POLLIN, 0},
        };

        poll(sources, SOURCES, state.input_has_ended ? -1 : FOREGROUND_CHECK_MILLISECONDS);
        if (sources[OUTPUT].revents)
            pass_output(&state);
        if (sources[CONTROL].revents)
            answer_memwatch(&state);
        else if (sources[INPUT].revents && tcgetpgrp(STDIN_FILENO) == getpgrp())
            pass_input(&state, sources[INPUT].revents);
        for (struct signalfd_siginfo signal; signals_read(signals, &signal);)
            relay_copy_size(master);
    }
}
