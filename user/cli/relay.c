#include "user/cli/relay.h"

#include "user/base/alloc.h"
#include "user/cli/invoker.h"
#include "user/cli/relay_process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { TAIL_BYTES = 256 * 1024 };

/* /tmp comes last, since it is often in memory, which is what the job is short of. */
static int create_spool(void)
{
    const char *directories[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    int spool = -1;

    for (size_t i = 0; i < ARRAY_SIZE(directories) && spool < 0; i++) {
        if (directories[i])
            spool = open(directories[i], O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    }
    return spool;
}

/* The real terminal does the echoing, and turns newlines into what it needs. */
static int open_command_end(int master)
{
    struct file_owner owner = invoker_identity();
    struct termios settings;

    if (master < 0 || unlockpt(master) != 0)
        return -1;
    AUTO_CLOSE int terminal = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || tcgetattr(terminal, &settings) != 0)
        return -1;
    settings.c_oflag &= ~(tcflag_t)OPOST;
    settings.c_lflag &= ~(tcflag_t)ECHO;
    if (tcsetattr(terminal, TCSANOW, &settings) != 0 || fchown(terminal, owner.uid, -1) != 0)
        return -1;
    relay_copy_size(master);
    return take_fd(&terminal);
}

bool relay_start(struct relay *relay, const struct signals *signals)
{
    AUTO_CLOSE int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    AUTO_CLOSE int terminal = open_command_end(master);
    AUTO_CLOSE int spool = create_spool();
    int ends[2];

    if (terminal < 0 || spool < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid == 0) {
        close(ours);
        close(terminal);
        relay_process_run(master, spool, theirs, signals);
        _exit(EXIT_SUCCESS);
    }
    if (pid > 0)
        *relay = (struct relay){take_fd(&terminal), take_fd(&spool), take_fd(&ours)};
    return pid > 0;
}

void relay_hand_over(const struct relay *relay)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (isatty(stream))
            dup2(relay->terminal, stream);
    }
}

char *relay_read_tail(const struct relay *relay)
{
    char *tail = must_calloc(TAIL_BYTES + 1, 1);
    struct stat status = {0};

    fstat(relay->spool, &status);
    off_t start = MAX(status.st_size - TAIL_BYTES, 0);
    ssize_t length = pread(relay->spool, tail, TAIL_BYTES, start);
    for (ssize_t i = 0; i < length; i++) {
        if (tail[i] == '\0')
            tail[i] = ' ';
    }
    const char *newline = start > 0 ? strchr(tail, '\n') : NULL;
    if (newline && newline[1])
        memmove(tail, newline + 1, strlen(newline));
    return tail;
}

void relay_release(const struct relay *relay)
{
    char answer;

    if (send(relay->control, "", 1, MSG_NOSIGNAL) == 1)
        TEMP_FAILURE_RETRY(read(relay->control, &answer, 1));
}

/* The process stays for as long as any of the command's descendants can still write. */
void relay_close(struct relay *relay)
{
    close_pointee(&relay->terminal);
    relay_release(relay);
    close_pointee(&relay->control);
    close_pointee(&relay->spool);
}
