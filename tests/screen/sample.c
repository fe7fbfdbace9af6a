#include "tests/screen/sample.h"

#include "user/base/hash.h"

#include <signal.h>
#include <string.h>

#define MB INT64_C(1000000)
#define NATIVE(name, source, number, library)           \
    {                                                   \
        name, source, library, 0x1a2b, .line = (number) \
    }
#define PYTHON(name, source, number)                                \
    {                                                               \
        name, source, .line = (number), .language = LANGUAGE_PYTHON \
    }
#define INTERPRETER NATIVE("_PyEval_EvalFrameDefault", NULL, 0, "python3.11")
#define STACK(frames) stack_of(frames, ARRAY_SIZE(frames))

static const char POOL[] = "tvm.pooled";

static const struct frame DECODING[] = {
    NATIVE("decode_frame", "/src/codec.c", 41, "libcodec.so"),
    NATIVE("codec_decode", "/src/codec.c", 88, "libcodec.so"),
    NATIVE("ffi_call", NULL, 0, "libffi.so.8"),
    INTERPRETER,
    PYTHON("load_clip", "/job/data.py", 57),
    INTERPRETER,
    PYTHON("_worker_loop", "/venv/site-packages/torch/utils/data/worker.py", 308),
    PYTHON("<module>", "/job/train.py", 120),
    NATIVE("_start", NULL, 0, "python3.11"),
};

static const struct frame CACHING[] = {
    NATIVE("operator new(unsigned long)", NULL, 0, "libstdc++.so.6"),
    NATIVE("index::Cache<std::basic_string<char, std::char_traits<char>, std::allocator<char> >, "
           "std::vector<float> >::insert(std::basic_string<char> const&, unsigned long)",
           "/src/cache.h", 212, "libindex.so"),
    PYTHON("lookup", "/job/data.py", 31),
    PYTHON("_worker_loop", "/venv/site-packages/torch/utils/data/worker.py", 308),
    PYTHON("<module>", "/job/train.py", 120),
    NATIVE("_start", NULL, 0, "python3.11"),
};

static const struct frame INFERRING[] = {
    NATIVE("tvm::runtime::NDArray::Empty", "/tvm/ndarray.cc", 190, "libtvm.so"),
    PYTHON("predict", "/job/model.py", 74),
    PYTHON("<module>", "/job/train.py", 131),
    NATIVE("_start", NULL, 0, "python3.11"),
};

static const struct frame ODD[] = {
    NATIVE("\033]0;title\a読み込みe\xcc\x81\xff", "/src/\033[2J.c", 1, "lib\r.so"),
    NATIVE(NULL, NULL, 0, NULL),
};

static struct stack *stack_of(const struct frame *fields, size_t depth)
{
    frame_list frames = {0};

    for (size_t i = 0; i < depth; i++)
        vec_push(&frames, frame_create(&fields[i]));
    struct stack *stack = stack_create(hash_bytes(fields->function, strlen(fields->function)),
                                       fields == ODD ? CUT_UNKNOWN_CODE : CUT_NONE, &frames);
    vec_for_each (frame, &frames)
        frame_release(*frame);
    vec_free(&frames);
    return stack;
}

static curve line_of(double from, double to, int64_t start_bytes, int64_t rate)
{
    curve points = {0};

    for (int i = 0; i <= 100; i++) {
        double time = from + (to - from) * i / 100;
        vec_push(&points, (struct curve_point){time, start_bytes + llround((double)rate * time)});
    }
    return points;
}

static struct worker_picture *add_worker(struct snapshot *snapshot, pid_t pid, const char *command,
                                         int64_t start_bytes, int64_t rate)
{
    struct worker_picture *worker = worker_picture_retain(must_calloc(1, sizeof(*worker)));

    worker->time = snapshot->duration;
    worker->role = pid == TRAINER ? 1 : 2;
    worker->memory_bytes = start_bytes + llround((double)rate * worker->time);
    worker->memory_bytes_per_second = rate;
    worker->growth_bytes = 60 * rate;
    worker->shape = rate ? SHAPE_STEADY : SHAPE_FLAT;
    worker->history = line_of(0, worker->time, start_bytes, rate);
    worker->facts = (struct worker_facts){
        .id = (uint64_t)pid,
        .pid = pid,
        .ppid = pid == TRAINER ? 1 : TRAINER,
        .command = must_strdup(command),
        .allocators = must_strdup("glibc"),
        .rss_bytes = (uint64_t)(worker->memory_bytes + 80 * MB),
        .private_bytes = (uint64_t)worker->memory_bytes,
        .limit = snapshot->limit,
        .tracing = {TRACING_EXACT, .overhead = 0.02},
    };
    vec_push(&snapshot->workers, worker);
    return worker;
}

static void add_site(struct worker_picture *worker, struct stack *stack, struct site_place place,
                     int64_t start_bytes, int64_t rate)
{
    int64_t bytes = start_bytes + llround((double)rate * worker->time);

    vec_push(&worker->sites, (struct site){stack, place, domain_is_pages(place.domain), bytes,
                                           bytes / 50000 + 1, .bytes_per_second = rate});
    worker->heap_bytes += place.domain == DOMAIN_HEAP ? bytes : 0;
    worker->cuda_bytes += domain_is_cuda(place.domain) ? bytes : 0;
}

static void add_trainer(struct snapshot *snapshot)
{
    struct worker_picture *worker = add_worker(
        snapshot, TRAINER, "/venv/bin/python3 /job/train.py --epochs 90", 900 * MB, MB / 2);
    int64_t idle = llround(worker->time) * MB / 2;
    struct pool_reading pool = {POOL,
                                DEVICE_HOST,
                                .in_use = {40 * MB, 12},
                                40 * MB + idle,
                                .requests = 2040,
                                .misses = 1999,
                                .idle_buffers = {idle, 210}};

    for (int i = 0; i < 4; i++) {
        pool.idle_by_size[17 + i] = (struct amount){idle * (i + 1) / 10, 75 - 15 * i};
        pool.idle_by_age[i] = pool.idle_by_size[17 + i];
        pool.freed_by_cap[i] = idle - idle * i / 10;
    }
    vec_push(&worker->pools, pool);
    vec_push(&worker->pool_trends,
             (struct pool_trend){MB / 2, line_of(0, worker->time, 40 * MB, MB / 2),
                                 line_of(0, worker->time, 40 * MB, 0)});
    add_site(worker, STACK(INFERRING), (struct site_place){POOL, DOMAIN_POOL_MISS, DEVICE_HOST},
             40 * MB, MB / 2);
    add_site(worker, STACK(INFERRING), (struct site_place){NULL, DOMAIN_CUDA_DEVICE, 0}, 120 * MB,
             0);
    add_site(worker, STACK(CACHING), (struct site_place){NULL, DOMAIN_MMAP, DEVICE_HOST}, 4000 * MB,
             0);
    vec_last(&worker->sites)->resident_bytes = 30 * MB;
    worker->split = (struct split){idle, {[PART_IDLE_POOL] = idle}, false};
    blind_spots_add(&worker->facts.blind_spots, BLIND_LATE_ATTACH, 1, NULL);
}

static void add_loaders(struct snapshot *snapshot)
{
    struct worker_picture *leaker =
        add_worker(snapshot, LEAKER, "pt_data_worker 0", 300 * MB, 2 * MB);
    int64_t leaked = leaker->memory_bytes - 300 * MB;

    add_site(leaker, STACK(DECODING), HEAP_PLACE, 0, 2 * MB);
    add_site(leaker, STACK(DECODING), (struct site_place){NULL, DOMAIN_PAGES_HEAP, DEVICE_HOST}, 0,
             19 * MB / 10);
    add_site(leaker, STACK(CACHING), HEAP_PLACE, 60 * MB, 0);
    leaker->split = (struct split){
        leaked,
        {[PART_LIVE_HEAP] = leaked, [PART_FREED_HEAP] = 9 * MB, [PART_UNEXPLAINED] = -9 * MB},
        false};
    add_site(add_worker(snapshot, SIBLING, "pt_data_worker 1", 310 * MB, 0), STACK(CACHING),
             HEAP_PLACE, 40 * MB, 0);

    struct worker_picture *paused =
        add_worker(snapshot, PAUSED_LOADER, "pt_data_worker 2", 305 * MB, 0);
    add_site(paused, STACK(CACHING), HEAP_PLACE, 25 * MB, 0);
    paused->sites.items[0].estimated = true;
    paused->facts.tracing = (struct tracing){TRACING_PAUSED, .overhead = 0.004,
                                             .exact_overhead = 0.62, .window_time = 45};
    add_site(add_worker(snapshot, ODD_NAME, "\033[31m読み込み\n\xc2\x9b", 5 * MB, 0), STACK(ODD),
             HEAP_PLACE, MB, 0);
}

static void add_exited(struct snapshot *snapshot, pid_t pid, struct worker_exit exit, double time)
{
    struct worker_picture *worker = add_worker(snapshot, pid, "pt_data_worker 3", 280 * MB, 0);

    worker->facts.exit = exit;
    worker->facts.seen_from_start = worker->facts.is_fork = true;
    worker->facts.since = time - 20;
    worker->time = time;
    vec_free(&worker->history);
    worker->history = line_of(time - 20, time, 280 * MB, 0);
    add_site(worker, STACK(DECODING), HEAP_PLACE, 7 * MB, 0);
}

static void add_findings(struct snapshot *snapshot)
{
    struct finding leak = {
        FINDING_LEAK,
        .role = 2,
        .has_place = true,
        HEAP_PLACE,
        STACK(DECODING),
        .bytes_per_second = 2 * MB,
        .bytes = llround(snapshot->duration) * 2 * MB,
        .seconds_to_limit = snapshot->seconds_to_limit,
        snapshot->limit,
        CONFIDENCE_HIGH,
        .summary = must_strdup("Worker 4301 leaks 2.0 MB/s of heap at load_clip (data.py:57), "
                               "through decode_frame (codec.c:41)."),
        .next_step = must_strdup("Free what decode_frame returns."),
        .history = line_of(0, snapshot->duration, 0, 2 * MB)};
    struct finding cache = {
        FINDING_POOL_CACHE,
        .role = 1,
        .bytes_per_second = MB / 2,
        .seconds_to_limit = INFINITY,
        .summary = must_strdup("tvm.pooled in worker 4300 keeps buffers that it never reuses."),
        .next_step = must_strdup("Pad inputs to a few sizes.")};

    vec_push(&leak.pids, LEAKER);
    vec_push(&leak.evidence, must_strdup("None of this stack's blocks has been freed."));
    vec_push(&leak.evidence, must_strdup("The kernel's figure grows at the same rate."));
    vec_push(&cache.pids, TRAINER);
    vec_push(&cache.evidence, must_strdup("98% of its requests miss."));
    vec_push(&snapshot->findings, leak);
    vec_push(&snapshot->findings, cache);
    snapshot->verdict = VERDICT_GROWING;
}

static struct snapshot *create(double time)
{
    struct snapshot *snapshot = must_calloc(1, sizeof(*snapshot));

    *snapshot = (struct snapshot){
        .started_at = 1.7e9,
        .duration = time,
        .policy = {MODE_AUTO, .budget = 0.1},
        .memory_bytes = 1820 * MB + llround(time * 2.5e6),
        .memory_bytes_per_second = 5 * MB / 2,
        .history = line_of(0, time, 1820 * MB, 5 * MB / 2),
        .limit = {LIMIT_CGROUP, 8000 * MB, 3000 * MB, 0},
        .seconds_to_limit = 2000,
    };
    vec_push(&snapshot->roles, (struct role){1, must_strdup("python3 train.py"), .running = 1});
    vec_push(&snapshot->roles, (struct role){2, must_strdup("pt_data_worker N"), 4, 2,
                                             .growth_per_generation = 7 * MB, LEAKER});
    return snapshot;
}

struct snapshot *sample_job(double time)
{
    struct snapshot *snapshot = create(time);

    add_loaders(snapshot);
    add_trainer(snapshot);
    add_exited(snapshot, RECYCLED, (struct worker_exit){EXITED, 0}, 30);
    add_exited(snapshot, KILLED, (struct worker_exit){KILLED_BY_SIGNAL, SIGKILL}, 80);
    add_findings(snapshot);
    vec_push(&snapshot->events, (struct event){40, EVENT_TRACING_CHANGED, PAUSED_LOADER, HEAP_PLACE,
                                               .status = TRACING_PAUSED});
    vec_push(
        &snapshot->events,
        (struct event){
            50, EVENT_POOL_FLUSH, TRAINER, {POOL, DOMAIN_POOL, DEVICE_HOST}, 8 * MB, .count = 3});
    vec_push(&snapshot->events, (struct event){90,
                                               EVENT_ALLOCATION_FAILED,
                                               TRAINER,
                                               {NULL, DOMAIN_CUDA_DEVICE, 0},
                                               2000 * MB,
                                               1,
                                               2,
                                               .stack = STACK(INFERRING)});
    return snapshot;
}

struct worker_picture *sample_worker(const struct snapshot *snapshot, pid_t pid)
{
    vec_for_each (worker, &snapshot->workers) {
        if ((*worker)->facts.pid == pid)
            return *worker;
    }
    abort();
}

static uint64_t scramble(uint64_t number)
{
    return hash_bytes(&number, sizeof(number));
}

/* 40 frames: a trunk that all share, then forks of four, then frames that few others have. */
static struct stack *crowd_stack(const frame_list *frames, uint64_t number)
{
    enum { DEPTH = 40, TRUNK = 12, FORKS = 9 };
    struct frame *chosen[DEPTH];

    for (uint64_t level = 0; level < DEPTH; level++) {
        uint64_t branch = level < TRUNK ? 0 : (number >> 2 * (level - TRUNK)) % 4;
        uint64_t index =
            level < TRUNK + FORKS ? 4 * level + branch : scramble(number * DEPTH + level);

        chosen[DEPTH - 1 - level] = frames->items[index % frames->count];
    }
    return stack_create(number, CUT_NONE, &(frame_list){chosen, DEPTH, DEPTH});
}

struct snapshot *sample_crowd(size_t workers, size_t stacks_each)
{
    enum { FUNCTIONS = 20000 };
    struct snapshot *snapshot = create(100);
    frame_list frames = {0};

    for (int i = 0; i < FUNCTIONS; i++) {
        AUTO_FREE char *name = must_format("at::native::kernel_%d(at::Tensor const&, long)", i);
        vec_push(&frames, frame_create(&(struct frame)NATIVE(name, "/src/ops.cc", i, "libops.so")));
    }
    for (size_t i = 0; i < workers; i++) {
        struct worker_picture *worker = add_worker(snapshot, TRAINER + (pid_t)i, "pt_data_worker",
                                                   300 * MB, (int64_t)scramble(i) % MB);
        for (size_t j = i * stacks_each; j < (i + 1) * stacks_each; j++)
            add_site(worker, crowd_stack(&frames, j), HEAP_PLACE, (int64_t)scramble(j) % MB,
                     (int64_t)scramble(~j) % 5000);
    }
    vec_for_each (frame, &frames)
        frame_release(*frame);
    vec_free(&frames);
    add_findings(snapshot);
    return snapshot;
}

struct snapshot *sample_crowd_later(const struct snapshot *earlier)
{
    struct snapshot *snapshot = create(earlier->duration + 1);

    vec_for_each (old, &earlier->workers) {
        struct worker_picture *worker = add_worker(snapshot, (*old)->facts.pid, "pt_data_worker",
                                                   300 * MB, (*old)->memory_bytes_per_second);
        vec_for_each (site, &(*old)->sites)
            add_site(worker, stack_retain(site->stack), site->place,
                     site->live_bytes - llround((double)site->bytes_per_second * earlier->duration),
                     site->bytes_per_second);
    }
    add_findings(snapshot);
    return snapshot;
}
