/* Each way of growing, at a known rate. The scenarios run until they are killed. */
#include "tests/growth/recycler.h"

#include <sys/mman.h>
#include <sys/socket.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum { PAGE = 4096, STEP_BYTES = 10 * PAGE, BUSY_PAIRS = 40000 };
static const size_t GIB = 1UL << 30;

static char *map(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    require(memory != MAP_FAILED);
    return keep(memory);
}

FRAME static void keep_frame(long number)
{
    touched(STEP_BYTES); /* mark: leak */
}

/* Outer frames and depth differ from call to call, and it is one leak all the same. */
/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME static void keep_frame_at_depth(long number)
{
    if (number % 7 == 0)
        keep_frame(number);
    else
        keep_frame_at_depth(number - 1);
    keep(NULL);
}

static void leak(char **arguments)
{
    keep(map(GIB)); /* never touched */
    repeat(FOREVER, keep_frame_at_depth);
}

static void leak_in_child(void)
{
    repeat(FOREVER, keep_frame);
}

static void idle_in_child(void)
{
    pause();
}

static void odd_sibling(char **arguments)
{
    for (int i = 0; i < 3; i++)
        in_child(idle_in_child);
    in_child(leak_in_child);
    pause();
}

FRAME static void keep_from_job(long number)
{
    touched(STEP_BYTES / 2);
}

static void busy_job(long number)
{
    churn(BUSY_PAIRS / 10);
    keep_from_job(number);
}

static void recycled(char **arguments)
{
    recycle_workers(arguments[0]);
}

FRAME static void load_caches(void)
{
    touched(1000000);
}

FRAME static void remember_build(void)
{
    touched(1000);
}

/*
 * Two million allocations a second, and a warm-up of two seconds. The leak is spread over the step,
 * since a window on a busy machine may not last for a whole one.
 */
static void build(long number)
{
    if (number < 2L * STEPS_PER_SECOND && number % 4 == 0)
        load_caches();
    for (int part = 0; part < 8; part++) {
        churn(BUSY_PAIRS / 8);
        remember_build();
    }
}

static void builds(char **arguments)
{
    repeat(FOREVER, build);
}

FRAME static void make_garbage(long number)
{
    static void *garbage[3 * STEPS_PER_SECOND];
    const long count = sizeof(garbage) / sizeof(garbage[0]);

    for (long i = 0; number % count == 0 && i < count; i++)
        free(garbage[i]);
    garbage[number % count] = touched(4UL * STEP_BYTES);
}

static void sawtooth(char **arguments)
{
    repeat(FOREVER, make_garbage);
}

enum { DATASET_BYTES = 200000000 };
static char *region;

FRAME static void count_references(long number)
{
    for (long offset = 0; offset < STEP_BYTES; offset += PAGE)
        region[(number * STEP_BYTES + offset) % DATASET_BYTES]++; /* mark: copy */
}

static void read_dataset(void)
{
    repeat(FOREVER, count_references);
}

static void copy_on_write(char **arguments)
{
    region = touched(DATASET_BYTES);
    in_child(read_dataset);
    pause();
}

/* Each buffer is cut down to a stub after the next is there, so no later one fits in its hole. */
FRAME static void leave_stub(long number)
{
    static void *previous;
    void *buffer = touched(STEP_BYTES);

    if (previous)
        keep(realloc(previous, 16));
    previous = buffer;
}

static void fragment(char **arguments)
{
    repeat(FOREVER, leave_stub);
}

static int channel[2];
static size_t batch_bytes;

union descriptor_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static void send_batch(void)
{
    static char batch[STEP_BYTES];
    int segment = memfd_create("batch", 0);
    union descriptor_message control = {
        {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof(control)};

    require(write(segment, batch, batch_bytes) == (ssize_t)batch_bytes);
    keep(mmap(NULL, batch_bytes, PROT_READ, MAP_SHARED, segment, 0)); /* the sender keeps it too */
    memcpy(CMSG_DATA(&control.header), &segment, sizeof(segment));
    require(sendmsg(channel[0], &message, 0) == 0);
    close(segment);
}

static void send_step(long number)
{
    for (size_t sent = 0; sent < STEP_BYTES; sent += batch_bytes)
        send_batch();
}

static void send_batches(void)
{
    repeat(FOREVER, send_step);
}

FRAME static void keep_batch(void)
{
    union descriptor_message control;
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof(control)};
    int segment;

    require(recvmsg(channel[1], &message, 0) == 0);
    memcpy(&segment, CMSG_DATA(&control.header), sizeof(segment));
    keep(mmap(NULL, batch_bytes, PROT_READ, MAP_SHARED, segment, 0));
    close(segment);
}

static void shared(char **arguments)
{
    batch_bytes = STEP_BYTES / strtoul(arguments[0], NULL, 10); /* so many batches in a step */
    require(socketpair(AF_UNIX, SOCK_DGRAM, 0, channel) == 0);
    in_child(send_batches);
    for (;;)
        keep_batch();
}

/* Only half of each is touched. */
FRAME static void keep_mapping(long number)
{
    keep(memset(
        mmap(NULL, 2UL * STEP_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
        STEP_BYTES));
}

static void mappings(char **arguments)
{
    repeat(FOREVER, keep_mapping);
}

/* The kernel fills these pages without a fault. */
static void populate(long number)
{
    require(madvise(region + number * STEP_BYTES, STEP_BYTES, MADV_POPULATE_WRITE) == 0);
}

static void unseen(char **arguments)
{
    region = map(GIB);
    madvise(region, GIB, MADV_NOHUGEPAGE);
    repeat(FOREVER, populate);
}

int main(int argc, char **argv)
{
    static const struct scenario SCENARIOS[] = {{"leak", leak},
                                                {"odd-sibling", odd_sibling},
                                                {"recycled", recycled},
                                                {"builds", builds},
                                                {"sawtooth", sawtooth},
                                                {"copy-on-write", copy_on_write},
                                                {"fragment", fragment},
                                                {"shared", shared},
                                                {"mappings", mappings},
                                                {"unseen", unseen},
                                                {NULL, NULL}};

    if (!is_worker(argv))
        return play_scenario(SCENARIOS, argv);
    touched(WORKER_START_UP_BYTES);
    repeat(WORKER_LIFE_STEPS, strcmp(argv[2], "busy") == 0 ? busy_job : keep_from_job);
    return 0;
}
