#include "tests/unit/unit.h"

#include "user/export/metrics.h"

#include <string.h>

static char *metrics_of(struct snapshot *snapshot)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    metrics_write(snapshot, "job", out);
    fclose(out);
    snapshot_destroy(snapshot);
    return text;
}

static struct snapshot *empty_snapshot(void)
{
    struct snapshot *snapshot = must_calloc(1, sizeof(*snapshot));

    snapshot->started_at = 1800000000;
    snapshot->seconds_to_limit = INFINITY;
    return snapshot;
}

static void add_role(struct snapshot *snapshot, char *name)
{
    uint32_t id = snapshot->roles.count + 1;

    vec_push(&snapshot->roles, (struct role){id, name, .running = 1, .memory_bytes = 10});
}

static struct worker_picture *add_worker(struct snapshot *snapshot, uint32_t role, const char *pool)
{
    struct worker_picture *worker = must_calloc(1, sizeof(*worker));

    *worker = (struct worker_picture){.role = role, .references = 1};
    vec_push(&worker->pools, (struct pool_reading){pool, DEVICE_HOST, .held_bytes = 7});
    vec_push(&snapshot->workers, worker);
    return worker;
}

static size_t count_of(const char *text, const char *phrase)
{
    size_t count = 0;

    for (; (text = strstr(text, phrase)); text++)
        count++;
    return count;
}

static void labels_are_bounded_and_totals_kept(void **state)
{
    struct snapshot *snapshot = empty_snapshot();

    for (int i = 0; i < 1000; i++) {
        add_role(snapshot, must_format("role %d", i));
        vec_push(&snapshot->pool_names, must_format("pool %d", i));
        add_worker(snapshot, 1, *vec_last(&snapshot->pool_names));
    }
    AUTO_FREE char *text = metrics_of(snapshot);
    assert_int_equal(count_of(text, "\nmemwatch_role_memory_bytes{"), MOST_METRIC_ROLES + 1);
    assert_int_equal(count_of(text, "\nmemwatch_pool_held_bytes{"), MOST_METRIC_POOLS + 1);
    assert_non_null(strstr(text, "_role_memory_bytes{watch=\"job\",role=\"other\"} 9500\n"));
    assert_non_null(strstr(text, "role=\"role 0\",pool=\"other\",device=\"host\"} 6860\n"));
    assert_null(strstr(text, "limit"));
}

static void equal_labels_are_one_series_and_stay_text(void **state)
{
    struct snapshot *snapshot = empty_snapshot();

    add_role(snapshot, must_strdup("a\"} 1\n\\\xff"));
    add_role(snapshot, must_strdup("a\"} 1\n\\\xff"));
    AUTO_FREE char *text = metrics_of(snapshot);
    assert_int_equal(count_of(text, "\nmemwatch_workers{"), 1);
    assert_non_null(
        strstr(text, "_workers{watch=\"job\",role=\"a\\\"} 1\\\\x0a\\\\\\\\xff\"} 2\n"));
}

static void only_what_holds_now_is_given(void **state)
{
    struct snapshot *snapshot = empty_snapshot();

    add_role(snapshot, must_strdup("/opt/bin/w"));
    add_worker(snapshot, 1, "p")->facts.tracing.state = TRACING_PAUSED;
    struct worker_picture *victim = add_worker(snapshot, 1, "p");
    victim->facts.exit.reason = KILLED_BY_OOM;
    victim->time = 42;
    vec_push(&snapshot->findings, (struct finding){.role = 1, .bytes_per_second = 5});
    vec_push(&snapshot->findings, (struct finding){.bytes_per_second = 9, .is_over = true});

    AUTO_FREE char *text = metrics_of(snapshot);
    assert_null(strstr(text, "memwatch_live_bytes"));
    assert_non_null(strstr(text, "device=\"host\"} 7\n"));
    assert_non_null(strstr(text, "kill_timestamp_seconds{watch=\"job\",role=\"w\"} 1800000042\n"));
    assert_int_equal(count_of(text, "\nmemwatch_finding_growth_bytes_per_second{"), 1);
    assert_non_null(strstr(text, "role=\"w\",kind=\"leak\"} 5\n"));
}

RUN_TESTS(TEST(labels_are_bounded_and_totals_kept), TEST(equal_labels_are_one_series_and_stay_text),
          TEST(only_what_holds_now_is_given))
