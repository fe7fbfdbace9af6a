/*
 * Drives the model through a day of simulated time, and prints how much it holds along the way.
 * The tracer and the kernel's maps take no part.
 */
#include "user/model/model.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>

enum { WORKERS = 4, SITES = 40, DEPTH = 20, MINUTE = 60, HOUR = 3600, MB = 1000000 };

static const double LOOK_SECONDS = 0.8;
static const int MARKS[] = {MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, 12 * HOUR, 24 * HOUR};

struct job {
    double life; /* of a worker */
    uint64_t last_id;
    struct worker_facts workers[WORKERS];
    struct stack *stacks[SITES];
};

static struct stack *make_stack(uint64_t key)
{
    frame_list frames = {0};

    for (int line = 1; line <= DEPTH; line++) {
        AUTO_FREE char *function = must_format("function_%lu_%d", key, line);
        struct frame frame = {.function = function, .file = "job.c", .line = line, .module = "job"};

        vec_push(&frames, frame_create(&frame));
    }
    struct stack *stack = stack_create(key, CUT_NONE, &frames);
    vec_for_each (frame, &frames)
        frame_release(*frame);
    vec_free(&frames);
    return stack;
}

static struct worker_facts new_worker(struct job *job, double now)
{
    uint32_t id = (uint32_t)++job->last_id;

    return (struct worker_facts){.id = id,
                                 .pid = (pid_t)id + 1,
                                 .ppid = 1,
                                 .space = id,
                                 .heap_space = id,
                                 .since = now,
                                 .seen_from_start = now > 0};
}

/* The first site leaks, and the others wander. */
static struct worker_reading read_worker(const struct job *job, const struct worker_facts *facts,
                                         double now)
{
    struct worker_reading reading = {.facts = *facts};

    reading.facts.command = must_strdup("worker");
    for (int site = 0; site < SITES; site++) {
        double bytes = site == 0 ? (now - facts->since + 1) * MB / 10 : (1 + drand48()) * MB;

        vec_push(&reading.sites, (struct site_reading){stack_retain(job->stacks[site]), HEAP_PLACE,
                                                       .live_bytes = (int64_t)bytes,
                                                       .live_count = (int64_t)bytes / 1000});
        reading.facts.footprint.anonymous += (int64_t)bytes;
    }
    reading.facts.rss_bytes = (uint64_t)reading.facts.footprint.anonymous;
    return reading;
}

static void look(struct model *model, struct job *job, double now)
{
    struct observation observation = {.time = now};

    for (struct worker_facts *facts = job->workers; facts < job->workers + WORKERS; facts++) {
        if (now - facts->since >= job->life)
            facts->exit.reason = EXITED;
        vec_push(&observation.workers, read_worker(job, facts, now));
        if (facts->exit.reason == EXITED)
            *facts = new_worker(job, now);
    }
    model_observe(model, &observation);
    observation_free(&observation);
}

/* As in a job that keeps compiling code, so that nothing may be kept for each stack ever seen. */
static void replace_a_stack(struct job *job, uint64_t key)
{
    struct stack **stack = &job->stacks[1 + key % (SITES - 1)];

    stack_release(*stack);
    *stack = make_stack(key);
}

static double heap_megabytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return (double)(heap.uordblks + heap.hblkhd) / MB;
}

static void live_a_day(struct model *model, struct job *job, double megabytes_before)
{
    long looks = 0;

    for (size_t mark = 0; mark < ARRAY_SIZE(MARKS); mark++) {
        for (; (double)looks * LOOK_SECONDS < MARKS[mark]; looks++) {
            look(model, job, (double)looks * LOOK_SECONDS);
            if (looks % 10 != 0)
                continue;
            replace_a_stack(job, SITES + (uint64_t)looks);
            snapshot_destroy(model_snapshot(model, false));
        }
        printf(" %.2f MB |", heap_megabytes() - megabytes_before);
        fflush(stdout); /* a day takes minutes */
    }
}

static void print_row(const char *title, double life)
{
    double megabytes_before = heap_megabytes();
    struct model *model = model_create(0, 0, (struct tracing_policy){.mode = MODE_EXACT});
    struct job job = {.life = life};

    for (int site = 0; site < SITES; site++)
        job.stacks[site] = make_stack((uint64_t)site);
    for (int worker = 0; worker < WORKERS; worker++)
        job.workers[worker] = new_worker(&job, 0);
    printf("| %s |", title);
    live_a_day(model, &job, megabytes_before);
    puts("");
    model_destroy(model);
    for (int site = 0; site < SITES; site++)
        stack_release(job.stacks[site]);
}

int main(void)
{
    puts("| Workers | 1 min | 10 min | 1 h | 6 h | 12 h | 24 h |\n|---|---|---|---|---|---|---|");
    print_row("Lasting", INFINITY);
    print_row("Replaced every 2 min", 2 * MINUTE);
    return 0;
}
