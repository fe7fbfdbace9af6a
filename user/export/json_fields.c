#include "user/export/json_fields.h"

#define IN_REPORT(member) .offset = offsetof(struct snapshot, member)
#define IN_HOST(member) .offset = offsetof(struct host, member)
#define IN_FINDING(member) .offset = offsetof(struct finding, member)
#define IN_ROLE(member) .offset = offsetof(struct role, member)
#define IN_LIMIT(member) .offset = offsetof(struct memory_limit, member)
#define IN_JVM(member) .offset = offsetof(struct jvm_memory, member)
#define IN_WORKER(member) .offset = offsetof(struct worker_picture, member)
#define IN_SITE(member) .offset = offsetof(struct site, member)
#define IN_POOL(member) .offset = offsetof(struct pool_reading, member)
#define IN_TREND(member) .offset = offsetof(struct pool_trend, member)
#define IN_EVENT(member) .offset = offsetof(struct event, member)

static const char *exit_reason_name(unsigned reason)
{
    static const char *const NAMES[EXIT_REASONS] = {
        [STILL_RUNNING] = "running",   [EXITED] = "exit",
        [KILLED_BY_SIGNAL] = "signal", [ENDED_UNSEEN] = "unknown",
        [KILLED_BY_OOM] = "oom-kill",
    };

    return NAMES[reason];
}

static const char *event_kind_name(unsigned kind)
{
    static const char *const NAMES[EVENT_KINDS] = {
        [EVENT_ALLOCATION_FAILED] = "allocation-failed",
        [EVENT_POOL_FLUSH] = "pool-flush",
        [EVENT_TRACING_CHANGED] = "tracing-changed",
        [EVENT_OOM_KILL] = "oom-kill",
    };

    return NAMES[kind];
}

const struct vocabulary EXIT_REASON_NAMES = {exit_reason_name, EXIT_REASONS, ENDED_UNSEEN};
const struct vocabulary EVENT_KIND_NAMES = {event_kind_name, EVENT_KINDS, EVENT_KINDS};
const struct vocabulary TRACING_STATE_NAMES = {tracing_state_name, TRACING_STATES, TRACING_PAUSED};

static const struct vocabulary MODE_NAMES = {mode_name, MODES, MODE_AUTO};
static const struct vocabulary VERDICT_NAMES = {verdict_name, VERDICTS, VERDICT_TOO_EARLY};
static const struct vocabulary FINDING_NAMES = {finding_kind_name, FINDING_KINDS,
                                                FINDING_UNEXPLAINED};
static const struct vocabulary CONFIDENCE_NAMES = {confidence_name, CONFIDENCES, CONFIDENCE_LOW};
static const struct vocabulary LIMIT_NAMES = {limit_kind_name, LIMIT_KINDS, LIMIT_UNKNOWN};
static const struct vocabulary SHAPE_NAMES = {shape_kind_name, SHAPE_KINDS, SHAPE_TOO_EARLY};

static const struct field REPORT_MEMORY_FIELDS[] = {
    {"bytes", FIELD_SIZE, IN_REPORT(memory_bytes)},
    {"bytes_per_second", FIELD_SIZE, IN_REPORT(memory_bytes_per_second)},
    {"seconds_to_limit", FIELD_SECONDS_IF_EVER, IN_REPORT(seconds_to_limit)},
    {"limit", FIELD_LIMIT, IN_REPORT(limit)},
    {"history", FIELD_CURVE, IN_REPORT(history)},
    {0},
};

const struct field REPORT_FIELDS[] = {
    {"started_at", FIELD_DATE, IN_REPORT(started_at)},
    {"duration_seconds", FIELD_SECONDS, IN_REPORT(duration)},
    {"final", FIELD_FLAG, IN_REPORT(is_final)},
    {"mode", FIELD_NAME, IN_REPORT(policy.mode), &MODE_NAMES},
    {"budget_percent", FIELD_PERCENT, IN_REPORT(policy.budget)},
    {"verdict", FIELD_NAME, IN_REPORT(verdict), &VERDICT_NAMES},
    {"memory", FIELD_OBJECT, .members = REPORT_MEMORY_FIELDS},
    {0},
};

static const struct field SETTINGS_FIELDS[] = {
    {"command_line", FIELD_TEXT, IN_HOST(command_line)},
    {"interval_seconds", FIELD_SECONDS, IN_HOST(interval)},
    {"max_blocks", FIELD_AMOUNT, IN_HOST(max_blocks)},
    {"max_stacks", FIELD_AMOUNT, IN_HOST(max_stacks)},
    {0},
};

const struct field HOST_FIELDS[] = {
    {"name", FIELD_TEXT, IN_HOST(name)},
    {"kernel", FIELD_TEXT, IN_HOST(kernel)},
    {"cpus", FIELD_NUMBER, IN_HOST(cpus)},
    {"memory_bytes", FIELD_AMOUNT, IN_HOST(memory_bytes)},
    {"version", FIELD_TEXT, IN_HOST(version)},
    {"settings", FIELD_OBJECT, .members = SETTINGS_FIELDS},
    {0},
};

const struct field FINDING_FIELDS[] = {
    {"kind", FIELD_NAME, IN_FINDING(kind), &FINDING_NAMES},
    {"summary", FIELD_TEXT, IN_FINDING(summary)},
    {"host", FIELD_NUMBER, IN_FINDING(host)},
    {"pids", FIELD_PIDS, IN_FINDING(pids)},
    {"role", FIELD_NUMBER, IN_FINDING(role)},
    {"stack", FIELD_STACK, IN_FINDING(stack)},
    {"bytes_per_second", FIELD_SIZE, IN_FINDING(bytes_per_second)},
    {"bytes", FIELD_SIZE, IN_FINDING(bytes)},
    {"estimated", FIELD_FLAG, IN_FINDING(estimated)},
    {"over", FIELD_FLAG, IN_FINDING(is_over)},
    {"hidden_by_restarts", FIELD_FLAG, IN_FINDING(is_hidden_by_restarts)},
    {"period_seconds", FIELD_SECONDS_IF_ANY, IN_FINDING(period)},
    {"seconds_to_limit", FIELD_SECONDS_IF_EVER, IN_FINDING(seconds_to_limit)},
    {"limit", FIELD_LIMIT, IN_FINDING(limit)},
    {"confidence", FIELD_NAME, IN_FINDING(confidence), &CONFIDENCE_NAMES},
    {"evidence", FIELD_TEXTS, IN_FINDING(evidence)},
    {"next_step", FIELD_TEXT, IN_FINDING(next_step)},
    {"history", FIELD_CURVE, IN_FINDING(history)},
    {0},
};

const struct field ROLE_FIELDS[] = {
    {"id", FIELD_NUMBER, IN_ROLE(id)},
    {"name", FIELD_TEXT, IN_ROLE(name)},
    {"running", FIELD_AMOUNT, IN_ROLE(running)},
    {"exited", FIELD_AMOUNT, IN_ROLE(exited)},
    {"memory_bytes", FIELD_SIZE, IN_ROLE(memory_bytes)},
    {"memory_bytes_per_second", FIELD_SIZE, IN_ROLE(memory_bytes_per_second)},
    {"growth_per_generation", FIELD_SIZE, IN_ROLE(growth_per_generation)},
    {"odd_one_out", FIELD_NUMBER, IN_ROLE(odd_one_out)},
    {"history", FIELD_CURVE, IN_ROLE(history)},
    {0},
};

const struct field LIMIT_FIELDS[] = {
    {"kind", FIELD_NAME, IN_LIMIT(kind), &LIMIT_NAMES},
    {"bytes", FIELD_SIZE, IN_LIMIT(bytes)},
    {"used_bytes", FIELD_SIZE, IN_LIMIT(used_bytes)},
    {0},
};

const struct field JVM_FIELDS[] = {
    {"heap_used_bytes", FIELD_AMOUNT, IN_JVM(heap_used_bytes)},
    {"heap_committed_bytes", FIELD_AMOUNT, IN_JVM(heap_committed_bytes)},
    {"code_cache_bytes", FIELD_AMOUNT, IN_JVM(code_cache_bytes)},
    {"metaspace_bytes", FIELD_AMOUNT, IN_JVM(metaspace_bytes)},
    {"collections", FIELD_AMOUNT, IN_JVM(collections)},
    {0},
};

static const struct field WORKER_MEMORY_FIELDS[] = {
    {"bytes", FIELD_SIZE, IN_WORKER(memory_bytes)},
    {"bytes_per_second", FIELD_SIZE, IN_WORKER(memory_bytes_per_second)},
    {"shape", FIELD_NAME, IN_WORKER(shape), &SHAPE_NAMES},
    {"history", FIELD_CURVE, IN_WORKER(history)},
    {0},
};

static const struct field TRACING_FIELDS[] = {
    {"state", FIELD_NAME, IN_WORKER(facts.tracing.state), &TRACING_STATE_NAMES},
    {"pinned", FIELD_FLAG, IN_WORKER(facts.tracing.is_pinned)},
    {"gated", FIELD_FLAG, IN_WORKER(facts.tracing.is_gated)},
    {"sample_bytes", FIELD_AMOUNT, IN_WORKER(facts.tracing.sample_bytes)},
    {"pools_paused", FIELD_FLAG, IN_WORKER(facts.tracing.pools_are_paused)},
    {"overhead_percent", FIELD_PERCENT, IN_WORKER(facts.tracing.overhead)},
    {"exact_overhead_percent", FIELD_PERCENT, IN_WORKER(facts.tracing.exact_overhead)},
    {"window_seconds", FIELD_SECONDS_IF_ANY, IN_WORKER(facts.tracing.window_time)},
    {0},
};

const struct field WORKER_FIELDS[] = {
    {"pid", FIELD_NUMBER, IN_WORKER(facts.pid)},
    {"ppid", FIELD_NUMBER, IN_WORKER(facts.ppid)},
    {"command", FIELD_TEXT, IN_WORKER(facts.command)},
    {"host", FIELD_NUMBER, IN_WORKER(host)},
    {"role", FIELD_NUMBER, IN_WORKER(role)},
    {"started_seconds", FIELD_SECONDS, IN_WORKER(facts.since)},
    {"last_seen_seconds", FIELD_SECONDS, IN_WORKER(time)},
    {"seen_from_start", FIELD_FLAG, IN_WORKER(facts.seen_from_start)},
    {"growth_bytes", FIELD_SIZE, IN_WORKER(growth_bytes)},
    {"cuda_bytes", FIELD_SIZE, IN_WORKER(cuda_bytes)},
    {"limit", FIELD_LIMIT, IN_WORKER(facts.limit)},
    {"device_limit", FIELD_LIMIT, IN_WORKER(facts.device_limit)},
    {"tracing", FIELD_OBJECT, .members = TRACING_FIELDS},
    {"memory", FIELD_OBJECT, .members = WORKER_MEMORY_FIELDS},
    {0},
};

const struct field RESIDENT_FIELDS[] = {
    {"rss_bytes", FIELD_AMOUNT, IN_WORKER(facts.rss_bytes)},
    {"private_bytes", FIELD_AMOUNT, IN_WORKER(facts.private_bytes)},
    {"bytes_per_second", FIELD_SIZE, IN_WORKER(rss_bytes_per_second)},
    {"pss_bytes", FIELD_SIZE, IN_WORKER(facts.footprint.pss)},
    {"swap_bytes", FIELD_SIZE, IN_WORKER(facts.footprint.swap)},
    {"anonymous_bytes", FIELD_SIZE, IN_WORKER(facts.footprint.anonymous)},
    {"inherited_bytes", FIELD_SIZE, IN_WORKER(facts.footprint.inherited)},
    {"segment_bytes", FIELD_SIZE, IN_WORKER(facts.footprint.segments)},
    {0},
};

const struct field HEAP_FIELDS[] = {
    {"live_bytes", FIELD_SIZE, IN_WORKER(heap_bytes)},
    {"bytes_per_second", FIELD_SIZE, IN_WORKER(heap_bytes_per_second)},
    {"estimated", FIELD_FLAG, IN_WORKER(estimated)},
    {"failed_allocations", FIELD_AMOUNT, IN_WORKER(facts.failed_allocations)},
    {0},
};

const struct field GPU_FIELDS[] = {
    {"driver_bytes", FIELD_SIZE, IN_WORKER(facts.driver_bytes)},
    {"untraced_bytes", FIELD_SIZE, IN_WORKER(untraced_bytes)},
    {0},
};

const struct field SPLIT_FIELDS[] = {
    {"total", FIELD_SIZE, .offset = offsetof(struct split, total)},
    {"heap_undivided", FIELD_FLAG, .offset = offsetof(struct split, heap_is_undivided)},
    {0},
};

const struct field SITE_FIELDS[] = {
    {"stack", FIELD_STACK, IN_SITE(stack)},
    {"live_bytes", FIELD_SIZE, IN_SITE(live_bytes)},
    {"live_count", FIELD_SIZE, IN_SITE(live_count)},
    {"error_bytes", FIELD_SIZE, IN_SITE(error_bytes)},
    {"bytes_per_second", FIELD_SIZE, IN_SITE(bytes_per_second)},
    {"estimated", FIELD_FLAG, IN_SITE(estimated)},
    {0},
};

const struct field MISS_SITE_FIELDS[] = {
    {"stack", FIELD_STACK, IN_SITE(stack)},
    {"held_bytes", FIELD_SIZE, IN_SITE(live_bytes)},
    {"count", FIELD_SIZE, IN_SITE(live_count)},
    {"bytes_per_second", FIELD_SIZE, IN_SITE(bytes_per_second)},
    {"estimated", FIELD_FLAG, IN_SITE(estimated)},
    {0},
};

const struct field POOL_FIELDS[] = {
    {"in_use_bytes", FIELD_SIZE, IN_POOL(in_use.bytes)},
    {"held_bytes", FIELD_SIZE, IN_POOL(held_bytes)},
    {"in_use_count", FIELD_SIZE, IN_POOL(in_use.count)},
    {"since_attach", FIELD_FLAG, IN_POOL(is_since_attach)},
    {"requests", FIELD_AMOUNT, IN_POOL(requests)},
    {"misses", FIELD_AMOUNT, IN_POOL(misses)},
    {"doubtful_requests", FIELD_AMOUNT, IN_POOL(doubtful_requests)},
    {"idle_buffers", FIELD_SIZE, IN_POOL(idle_buffers.count)},
    {"idle_buffer_bytes", FIELD_SIZE, IN_POOL(idle_buffers.bytes)},
    {"estimated_bytes", FIELD_SIZE, IN_POOL(estimated_bytes)},
    {0},
};

const struct field POOL_TREND_FIELDS[] = {
    {"held_bytes_per_second", FIELD_SIZE, IN_TREND(held_bytes_per_second)},
    {"held_history", FIELD_CURVE, IN_TREND(held)},
    {"in_use_history", FIELD_CURVE, IN_TREND(in_use)},
    {0},
};

const struct field AMOUNT_FIELDS[] = {
    {"count", FIELD_SIZE, .offset = offsetof(struct amount, count)},
    {"bytes", FIELD_SIZE, .offset = offsetof(struct amount, bytes)},
    {0},
};

const struct field EVENT_FIELDS[] = {
    {"time", FIELD_SECONDS, IN_EVENT(time)},
    {"kind", FIELD_NAME, IN_EVENT(kind), &EVENT_KIND_NAMES},
    {"host", FIELD_NUMBER, IN_EVENT(host)},
    {"pid", FIELD_NUMBER, IN_EVENT(pid)},
    {"count", FIELD_AMOUNT, IN_EVENT(count)},
    {"stack", FIELD_STACK, IN_EVENT(stack)},
    {0},
};
