/*
 * How long a key can take with 500 workers and 100,000 stacks. The real dashboard runs on a
 * pseudo-terminal, and gets a new snapshot before each key. At worst a key waits for one step of
 * taking that in, and then for its own answer, so the figure is the sum of the slowest of each.
 * With --cpu it counts CPU time, which other work on the machine disturbs less.
 */
#include "tests/screen/sample.h"
#include "tui/dashboard.h"
#include "user/base/thread.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS = 500, STACKS_EACH = 200, ROUNDS = 5, COLUMNS = 200, LINES = 60 };

/* Each ends in the state that it began in. \177 goes back. */
static const struct {
    const char *name;
    const char *keys;
} SCRIPTS[] = {
    {"Overview, and down to the frames", "1g\n\n\nu\177\177\177ujGh\177ss"},
    {"Workers", "2jGrjrss"},
    {"Stacks", "4jGsssaa"},
    {"Stacks: search and filter", "4/_777\nnN\177fke9\177\177\177\n"},
    {"Stacks since a mark", "4mjsssm"},
    {"Flame", "5gjj\nl\177uusss"},
    {"Events and help", "6jG??"},
};

struct bench {
    clockid_t clock;
    int master;
    struct dashboard *dashboard;
    struct snapshot *latest;
};

struct waits {
    double key;
    double step;
};

static double now(const struct bench *bench)
{
    struct timespec time;

    clock_gettime(bench->clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *drain(void *master)
{
    char bytes[65536];

    while (read(*(int *)master, bytes, sizeof(bytes)) > 0)
        continue;
    return NULL;
}

static int take_terminal(void)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    AUTO_CLOSE int slave = unlockpt(master) == 0 ? open(ptsname(master), O_RDWR | O_NOCTTY) : -1;

    if (slave < 0 || ioctl(master, TIOCSWINSZ, &(struct winsize){LINES, COLUMNS, 0, 0}) != 0)
        abort();
    dup2(slave, STDIN_FILENO);
    dup2(slave, STDOUT_FILENO);
    setenv("TERM", "xterm-256color", true);
    setenv("LC_ALL", "C.UTF-8", true);
    return master;
}

/* Returns the longest step. */
static double show(struct bench *bench, struct snapshot *snapshot)
{
    double start = now(bench);

    bench->latest = snapshot;
    dashboard_show(bench->dashboard, snapshot);
    double longest = now(bench) - start;
    while (dashboard_has_work(bench->dashboard)) {
        start = now(bench);
        dashboard_work(bench->dashboard);
        longest = fmax(longest, now(bench) - start);
    }
    return longest;
}

static double press(struct bench *bench, char key)
{
    double start = now(bench);

    if (write(bench->master, &key, 1) != 1 ||
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1) != 1)
        abort();
    dashboard_read_keys(bench->dashboard);
    return now(bench) - start;
}

static struct waits play(struct bench *bench, const char *keys)
{
    struct waits worst = {0};

    for (; *keys; keys++) {
        worst.step = fmax(worst.step, show(bench, sample_crowd_later(bench->latest)));
        worst.key = fmax(worst.key, press(bench, *keys));
    }
    press(bench, '1');
    return worst;
}

static int compare_waits(const void *left, const void *right)
{
    const struct waits *a = left;
    const struct waits *b = right;

    return COMPARE(a->key + a->step, b->key + b->step);
}

int main(int argc, char **argv)
{
    bool is_cpu = argc > 1 && strcmp(argv[1], "--cpu") == 0;
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    struct bench bench = {is_cpu ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC,
                          .master = take_terminal()};
    pthread_t drainer;

    thread_start(&drainer, "drain", drain, &bench.master);
    bench.dashboard = must_exist(dashboard_open((struct dashboard_hooks){.is_live = true}));
    fprintf(out, "Keys, %d workers, %d stacks, %dx%d:\n", WORKERS, WORKERS * STACKS_EACH, COLUMNS,
            LINES);
    fprintf(out, "  while all stacks are new: %.0f ms\n",
            1e3 * show(&bench, sample_crowd(WORKERS, STACKS_EACH)));
    for (size_t i = 0; i < ARRAY_SIZE(SCRIPTS); i++) {
        struct waits rounds[ROUNDS];

        for (size_t round = 0; round < ROUNDS; round++)
            rounds[round] = play(&bench, SCRIPTS[i].keys);
        qsort(rounds, ROUNDS, sizeof(*rounds), compare_waits);
        struct waits median = rounds[ROUNDS / 2];
        fprintf(out, "  %s: slowest key %.0f ms; behind a refresh %.0f ms (%.0f to %.0f)\n",
                SCRIPTS[i].name, 1e3 * median.key, 1e3 * (median.key + median.step),
                1e3 * (rounds[0].key + rounds[0].step),
                1e3 * (rounds[ROUNDS - 1].key + rounds[ROUNDS - 1].step));
    }
    dashboard_close(bench.dashboard);
    return fclose(out) != 0;
}
