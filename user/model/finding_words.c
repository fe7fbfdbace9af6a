/* Says a finding in words. One row of KINDS, and one sentence, is all that a kind needs here. */
#include "user/base/text.h"
#include "user/model/conclude.h"
#include "user/model/describe.h"
#include "user/model/headline.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, LONGEST_NAME = 40 };

/* Further off than this, a limit is not worth a mention. */
static const double FAR_OFF_SECONDS = 365.0 * DAY;

struct words {
    const struct case_file *file;
    const char *s; /* the ending of a verb whose subject is `who` */
    char *who;
    char *where; /* " in decode_frame (codec.c:41)", or "" */
    char *rate;
};

static struct short_text in_words(double seconds)
{
    static const struct {
        double seconds;
        const char *name;
    } UNITS[] = {{DAY, "days"}, {HOUR, "hours"}, {MINUTE, "minutes"}, {1, "seconds"}};
    struct short_text text;
    size_t unit = 0;

    while (unit + 1 < ARRAY_SIZE(UNITS) && seconds < 2 * UNITS[unit].seconds)
        unit++;
    snprintf(text.text, sizeof(text.text), "%.*f %s", seconds < 10, seconds / UNITS[unit].seconds,
             UNITS[unit].name);
    return text;
}

static struct short_text bytes_in_words(int64_t bytes)
{
    return format_bytes((double)bytes);
}

/* Slow rates read better by the minute or the hour. */
static char *rate_in_words(double rate, bool estimated)
{
    const char *about = estimated ? "about " : "";

    if (rate >= 1e4)
        return must_format("%s%s/s", about, format_bytes(rate).text);
    return must_format("%s%s/h", about, format_bytes(rate * HOUR).text);
}

static struct words words_for(const struct case_file *file)
{
    const struct finding *finding = &file->finding;
    const char *whole = short_command(file->role->name);
    AUTO_FREE char *brief = text_without_directories(whole);
    const char *name = strlen(whole) > LONGEST_NAME ? brief : whole;
    const char *cut = strlen(name) > LONGEST_NAME ? "..." : "";
    size_t count = finding->is_over ? file->exited : file->running;
    struct words words = {file, .s = "", .where = must_strdup("")};

    if (finding->is_hidden_by_restarts) {
        words.who = must_format("Workers of `%.*s%s`", LONGEST_NAME, name, cut);
    } else if (count > 1) {
        words.who = must_format("%zu workers of `%.*s%s`", count, LONGEST_NAME, name, cut);
    } else {
        words.who = must_format("Worker %d", finding->pids.items[0]);
        words.s = "s";
    }
    if (finding->stack && headline_frame(finding->stack)) {
        AUTO_FREE char *frame = describe_headline(finding->stack);
        free(words.where);
        words.where = must_format(" in %s", frame);
    }
    words.rate = rate_in_words((double)finding->bytes_per_second, finding->estimated);
    return words;
}

static char *say_leak(const struct words *words)
{
    const struct suspicion *suspicion = words->file->suspicion;
    AUTO_FREE char *place = describe_place(suspicion->place);
    AUTO_FREE char *of = NULL;

    if (suspicion->place.pool)
        of = must_format(" from pool %s", place);
    else if (domain_is_cuda(suspicion->place.domain))
        of = must_format(" of %s memory", place);
    else if (suspicion->place.domain == DOMAIN_MMAP)
        of = must_strdup(" of mappings");
    else
        of = must_strdup(suspicion->java_heap_is_flat ? " of native memory" : "");
    return must_format("%s leak%s %s%s%s%s", words->who, words->s, words->rate, of, words->where,
                       suspicion->java_heap_is_flat ? ", while the Java heap is flat" : "");
}

static char *say_pool_cache(const struct words *words)
{
    const struct pool_reading *pool = &words->file->suspicion->pool;
    bool grows = words->file->finding.bytes_per_second > 0;

    return must_format("%s hold%s %s idle in pool %s, with %s in use%s%s%s%s", words->who, words->s,
                       bytes_in_words(words->file->finding.bytes).text, pool->name,
                       bytes_in_words(pool->in_use.bytes).text, grows ? "; it grows " : "",
                       grows ? words->rate : "", *words->where ? " through requests" : "",
                       words->where);
}

static char *say_fragmentation(const struct words *words)
{
    return must_format("%s grow%s %s in heap that is freed but stays resident%s%s", words->who,
                       words->s, words->rate, *words->where ? ", pinned by blocks made" : "",
                       words->where);
}

static char *say_copy_on_write(const struct words *words)
{
    return must_format("%s cop%s %s of pages shared through a fork%s", words->who,
                       *words->s ? "ies" : "y", words->rate, words->where);
}

static char *say_shared_memory(const struct words *words)
{
    return must_format("%s keep%s %s of shared memory, growing %s%s%s", words->who, words->s,
                       bytes_in_words(words->file->finding.bytes).text, words->rate,
                       *words->where ? ", mapped" : "", words->where);
}

static char *say_delayed_free(const struct words *words)
{
    const struct suspicion *suspicion = words->file->suspicion;

    return must_format("%s pile%s up %s%s, to a peak of %s, and free%s it every %s", words->who,
                       words->s, words->rate, words->where, bytes_in_words(suspicion->bytes).text,
                       words->s, in_words(suspicion->period).text);
}

static char *say_unexplained(const struct words *words)
{
    return must_format("%s grow%s %s %sfor a reason that memwatch can't see", words->who, words->s,
                       words->rate, words->file->finding.has_place ? "on the GPU " : "");
}

static const struct {
    char *(*say)(const struct words *words);
    const char *next_step;
} KINDS[FINDING_KINDS] = {
    [FINDING_LEAK] = {say_leak, "Find what keeps the memory that this line gets, and free it or "
                                "put a bound on it."},
    [FINDING_POOL_CACHE] = {say_pool_cache,
                            "Round sizes to a few classes, cap the pool, or flush it "
                            "between jobs. Freeing more would not help."},
    [FINDING_FRAGMENTATION] = {say_fragmentation,
                               "Call malloc_trim(0) between jobs, lower MALLOC_ARENA_MAX and "
                               "MALLOC_MMAP_THRESHOLD_, or allocate what lives long apart."},
    [FINDING_COPY_ON_WRITE] =
        {say_copy_on_write,
         "Keep shared data where reading writes nothing: in Python, a NumPy "
         "array or a tensor in place of a list, and gc.freeze() before the fork."},
    [FINDING_SHARED_MEMORY] = {say_shared_memory,
                               "Copy what is worth keeping out of each segment, and then unmap and "
                               "close it; in PyTorch, clone() the batches that you keep."},
    [FINDING_DELAYED_FREE] = {say_delayed_free,
                              "It is no leak. To lower the peak, free these blocks "
                              "when they are done with, not by a collector."},
    [FINDING_UNEXPLAINED] = {say_unexplained, "Read the blind spots. Memory that a driver or the "
                                              "kernel fills passes no probe."},
};

static char *ending_of(const struct case_file *file)
{
    const struct finding *finding = &file->finding;
    const char *owner = finding->limit.kind == LIMIT_CGROUP   ? "cgroup's"
                        : finding->limit.kind == LIMIT_DEVICE ? "GPU's"
                                                              : "host's";

    if (finding->is_hidden_by_restarts)
        return must_strdup("; restarts are hiding this");
    if (finding->is_over)
        return must_format(", until the end (%s)",
                           describe_exit(file->lead->picture->facts.exit).text);
    if (finding->seconds_to_limit > FAR_OFF_SECONDS)
        return must_strdup("");
    return must_format("; the %s %s limit is %s away", owner,
                       bytes_in_words(finding->limit.bytes).text,
                       in_words(finding->seconds_to_limit).text);
}

static char *evidence_of_course(const struct case_file *file)
{
    const struct suspicion *suspicion = file->suspicion;

    if (file->finding.is_hidden_by_restarts) {
        AUTO_FREE char *each = rate_in_words(file->rate_each, false);
        return must_format(
            "%zu of the last %zu workers grew so until they exited, at %s each; %.1f "
            "run at a time, and the latest gained %s after its start-up.",
            file->exited, file->judged, each, file->role->concurrency,
            bytes_in_words(vec_last(&file->role->generations)->growth).text);
    }
    /* The summary adds up all workers, and the evidence is that of one. */
    AUTO_FREE char *it = file->finding.pids.count > 1
                             ? must_format("In worker %d, it", file->lead->picture->facts.pid)
                             : must_strdup("It");

    if (suspicion->kind == FINDING_DELAYED_FREE)
        return must_format("%s has risen and fallen back %.0f times.", it,
                           suspicion->seconds / suspicion->period);
    if (suspicion->rate == 0)
        return must_format("%s is not growing steadily now.", it);
    return must_format("%s has grown steadily for %s, to %s.", it,
                       in_words(suspicion->seconds).text, bytes_in_words(suspicion->bytes).text);
}

static char *evidence_of_basis(const struct suspicion *suspicion)
{
    AUTO_FREE char *rate = rate_in_words(suspicion->kernel_rate, false);

    if (suspicion->kind == FINDING_DELAYED_FREE || suspicion->rate == 0)
        return NULL;
    if (suspicion->kind == FINDING_COPY_ON_WRITE)
        return must_strdup(
            "The kernel shows shared pages turning private, which RSS hides; sampled "
            "faults name the line.");
    if (suspicion->kind == FINDING_SHARED_MEMORY)
        return must_strdup(
            "Each segment counts once, for the oldest worker that maps it or has it open.");
    if (suspicion->kind == FINDING_FRAGMENTATION)
        return must_strdup("The allocator's pages grow while its live bytes do not.");
    if (suspicion->basis == BASIS_WINDOW)
        return must_format(
            "The rate is the kernel's; %s blocks from this line outlived a window of tracing.",
            format_count((uint64_t)suspicion->count).text);
    if (suspicion->basis == BASIS_PAGES)
        return must_format("The rate is the kernel's; by sampled faults, this line is the first to "
                           "write to about %.0f%% of the new pages.",
                           100 * suspicion->share);
    if (suspicion->basis == BASIS_KERNEL)
        return must_format("The whole grows %s, and no ledger accounts for this part.", rate);
    if (suspicion->is_untouched)
        return must_strdup(
            "Most of it is never touched, so it takes address space and is not resident.");
    if (suspicion->kernel_rate == 0)
        return must_strdup("So far it fits in memory that is already held.");
    return must_format("The worker's total of that memory agrees, at %s.", rate);
}

static char *evidence_of_pool(const struct suspicion *suspicion)
{
    const struct pool_reading *pool = &suspicion->pool;

    if (suspicion->kind != FINDING_POOL_CACHE)
        return NULL;
    return must_format(
        "%s of %s requests needed a new buffer; %s buffers lie idle, of %s on average.",
        format_count(pool->misses).text, format_count(pool->requests).text,
        format_count((uint64_t)pool->idle_buffers.count).text,
        bytes_in_words(
            pool->idle_buffers.count ? pool->idle_buffers.bytes / pool->idle_buffers.count : 0)
            .text);
}

static void add_evidence(struct finding *finding, char *line)
{
    if (line)
        vec_push(&finding->evidence, line);
}

static void gather_evidence(struct case_file *file)
{
    struct finding *finding = &file->finding;

    add_evidence(finding, evidence_of_course(file));
    add_evidence(finding, evidence_of_basis(file->suspicion));
    add_evidence(finding, evidence_of_pool(file->suspicion));
    if (file->suspicion->pinned_rate > 0)
        add_evidence(finding,
                     must_format("Of that rate, %s/s is freed heap that its blocks keep resident.",
                                 format_bytes(file->suspicion->pinned_rate).text));
    if (file->is_odd_one_out)
        add_evidence(finding, must_format("It is the odd one out: its %zu siblings don't grow so.",
                                          file->role->members.count - 1));
    if (file->suspicion->has_unknown_frees)
        add_evidence(finding, must_strdup("Older blocks are being freed too, so a cache that turns "
                                          "over could be named in its place."));
    if (file->lead->picture->facts.tracing.pools_are_paused)
        add_evidence(finding,
                     must_strdup("Its pools are not traced, so this may be a pool's cache."));
}

void case_put_in_words(struct case_file *file, enum mode mode)
{
    struct finding *finding = &file->finding;
    struct words words = words_for(file);
    AUTO_FREE char *statement = KINDS[finding->kind].say(&words);
    AUTO_FREE char *ending = ending_of(file);
    bool needs_heap =
        mode != MODE_EXACT &&
        (suspicion_is_stopgap(file->lead, file->suspicion) ||
         (finding->kind == FINDING_LEAK && finding->place.domain == DOMAIN_PAGES_HEAP &&
          file->lead->picture->facts.tracing.state != TRACING_EXACT));

    finding->summary = must_format("%s%s.", statement, ending);
    finding->next_step = must_strdup(
        needs_heap
            ? "Trace this worker's heap (--inject, or --mode exact), to see who allocates this "
              "memory and whether it is live or fragmented."
            : KINDS[finding->kind].next_step);
    gather_evidence(file);
    free(words.who);
    free(words.where);
    free(words.rate);
}
