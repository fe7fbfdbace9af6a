#include "tests/unit/unit.h"

#include "tests/screen/driver.h"
#include "tests/screen/sample.h"

#include <string.h>

static void the_overview_answers_without_a_key(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    assert_shows(driver, "LEAK 1/2 Worker 4301 leaks 2.0 MB/s");
    assert_shows(driver, "Memory 2.1 GB +2.5 MB/s [|");
    assert_shows(driver, "cgroup 3.0 GB of 8.0 GB 33m20s left");
    assert_above(driver, "2.1 GB ┤", "1.8 GB ┤");
    assert_shows(driver, "4301 +2.0 MB/s 550 MB ▁▂▂▃▄▅▅▆ exact 2% pt_data_worker 0");
    assert_above(driver, "pt_data_worker 0", "tvm.pooled on host");
    assert_above(driver, "tvm.pooled on host", "paused <1%");
    assert_above(driver, "in load_clip (data.py:57)", "into decode_frame (codec.c:41)");
    assert_shows(driver, "overhead up to 2% · 1 blind spot (b): late-attach");

    driver_type(driver, "j");
    assert_shows(driver, "POOL-CACHE 2/2 tvm.pooled in worker 4300");
    assert_shows(driver, "98% of its requests miss.");
}

static void without_findings_the_verdict_is_shown(void **state)
{
    struct snapshot *snapshot = sample_job(125);

    findings_free(&snapshot->findings);
    snapshot->verdict = VERDICT_HEALTHY;
    snapshot->seconds_to_limit = INFINITY;
    blind_spots_add(&snapshot->blind_spots, BLIND_NO_ALLOCATOR, 1, NULL);
    AUTO_DRIVER driver = driver_create(snapshot);

    assert_shows(driver, verdict_sentence(VERDICT_HEALTHY));
    assert_hides(driver, " left");
    assert_shows(driver, "Top stack of 4301: 250 MB in 5,001 blocks, +2.0 MB/s");
    assert_shows(driver, "2 blind spots (b): No known allocator");
}

static void the_time_left_stands_beside_its_own_limit(void **state)
{
    struct snapshot *snapshot = sample_job(125);

    snapshot->findings.items[0].limit =
        (struct memory_limit){LIMIT_DEVICE, 16000000000, 12000000000, 0};
    AUTO_DRIVER driver = driver_create(snapshot);
    assert_shows(driver, "device 12.0 GB of 16.0 GB 33m20s left");
}

static void an_oom_kill_is_told_at_once(void **state)
{
    struct snapshot *snapshot = sample_job(125);

    sample_worker(snapshot, KILLED)->facts.exit.reason = KILLED_BY_OOM;
    vec_push(&snapshot->events, (struct event){80, EVENT_OOM_KILL, KILLED, .bytes = 360000000});
    AUTO_DRIVER driver = driver_create(snapshot);
    assert_shows(driver, "The OOM killer ended 4305 45s ago, when it held 280 MB");
    driver_type(driver, "6fended by\n");
    assert_selects(driver, "4305 OOM kill ended by the OOM killer");
    assert_shows(driver, "after its RSS had reached 360 MB");
    driver_type(driver, "\n");
    assert_shows(driver, "Beside it ran 5 workers");
}

static void enter_drills_down_and_escape_comes_back(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "\n");
    assert_shows(driver, "Next Free what decode_frame returns.");
    driver_type(driver, "\n");
    assert_above(driver, "live heap +250 MB", "unexplained -9.0 MB");
    assert_selects(driver, "250 MB 5,001 load_clip");
    driver_type(driver, "\n");
    assert_shows(driver, "250 MB in 5,001 blocks of 50.0 kB on average");
    assert_shows(driver, "2 frames of plumbing");
    assert_shows(driver, "/src/codec.c:41");
    assert_hides(driver, "ffi_call");
    driver_type(driver, "u");
    assert_above(driver, "2 ffi_call", "4 load_clip");
    driver_type(driver, ESC ESC ESC);
    assert_selects(driver, "1 Overview");
}

static void pages_outlive_what_they_are_about(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "\n\n\n");
    driver_show(driver, must_calloc(1, sizeof(struct snapshot)));
    assert_shows(driver, "holds nothing");
    assert_shows(driver, "decode_frame (codec.c:41)");
    driver_type(driver, ESC);
    assert_shows(driver, "been forgotten");
    driver_type(driver, ESC);
    assert_shows(driver, "no longer holds");
}

static void workers_are_a_tree_or_grouped_by_role(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_resize(driver, 120, 24);
    driver_type(driver, "2");
    assert_above(driver, "python3 train.py", "├ pt_data_worker 0");
    assert_above(driver, "SIGKILL", "exit 0");
    assert_above(driver, "4306", "exit 0"); /* though it is the smaller */
    assert_shows(driver, "idle pool +62.5 MB");
    driver_type(driver, "rg");
    assert_selects(driver, "▾ 4 x pt_data_worker N");
    assert_shows(driver, "Worker 4301 grows far faster");
    assert_hides(driver, "SIGKILL");
    driver_click(driver, "▸ 2 exited, +7.0 MB each");
    driver_type(driver, "\n");
    assert_above(driver, "▾ 2 exited", "SIGKILL");
}

static void a_ring_of_reused_pids_loses_no_worker(void **state)
{
    struct snapshot *snapshot = sample_job(125);

    sample_worker(snapshot, TRAINER)->facts.ppid = LEAKER;
    AUTO_DRIVER driver = driver_create(snapshot);
    driver_type(driver, "2");
    assert_int_equal(driver->view->rows.count, snapshot->workers.count);
}

static void pools_show_use_and_idle_buffers(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "3");
    assert_shows(driver, "4300 +500 kB/s 102 MB 40.0 MB 62.5 MB ■■■░░░░░ tvm.pooled on host");
    assert_shows(driver, "to 1.0 MB 25.0 MB 30x ■");
    assert_shows(driver, "to 10s 12.5 MB 60x ■");
    driver_resize(driver, 60, 9);
    assert_shows(driver, "to 262 kB 18.8 MB 135x"); /* two classes in one */
    driver_resize(driver, 80, 24);
    driver_type(driver, "\n");
    assert_selects(driver, "[tvm.pooled grew] predict");
    assert_hides(driver, "cuda:0");
}

static void stacks_add_up_only_what_belongs_together(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "4");
    assert_shows(driver, "+2.0 MB/s 250 MB 5,001 load_clip"); /* not the exited workers' */
    assert_shows(driver, "0 100 MB 2,002 lookup");            /* two workers' */
    assert_shows(driver, "~25.0 MB 501 [window 1m20s ago] lookup");
    assert_shows(driver, "4.0 GB 80,001 [mmap, ~30.0 MB resident]");
    driver_type(driver, "s");
    assert_selects(driver, "4.0 GB");
    driver_type(driver, "ddddd");
    assert_shows(driver, "pool growth (d)");
    assert_int_equal(driver->view->rows.count, 1);
    driver_type(driver, "dda");
    assert_shows(driver, "of worker 4301");
    assert_shows(driver, "60.0 MB 1,201 lookup");
    assert_int_equal(driver->view->rows.count, 3);
}

static void a_window_is_never_shown_as_live(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "/4303\n");
    assert_shows(driver, "Top stack of 4303 in the window 1m20s ago");
    driver_type(driver, "\n");
    assert_shows(driver, "[window 1m20s ago] lookup");
    driver_type(driver, "\n");
    assert_shows(driver, "[window 1m20s ago] ~25.0 MB in 501 blocks");
    driver_type(driver, "5g");
    assert_selects(driver, "heap in a past window");
}

static void the_flame_graph_is_walked_and_zoomed(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "5");
    assert_selects(driver, "decode_frame");
    driver_type(driver, "g");
    assert_shows(driver, "351 MB in 3 stacks; 100% of heap");
    assert_int_equal(view_selected(driver->view)->box.width, 80 * 351 / (351 + 120 + 30 + 25));
    assert_hides(driver, "pages");
    driver_type(driver, "jjjl");
    assert_selects(driver, "lookup");
    assert_shows(driver, "100 MB in 1 stack; 28% of heap");
    driver_type(driver, "\n");
    assert_int_equal(view_selected(driver->view)->box.width, 80);
    assert_hides(driver, "load_clip");
    driver_type(driver, "\n");
    assert_shows(driver, "In 2 workers; 4301 holds the most, 60.0 MB.");
    driver_type(driver, ESC ESC "hk");
    assert_selects(driver, "_worker_loop");
    driver_type(driver, "u");
    assert_shows(driver, "_PyEval_EvalFrameDefault");
    driver_type(driver, "ss");
    assert_shows(driver, "+2.0 MB/s in 1 stack");
}

static bool begins_alike(const struct call_path *a, const struct call_path *b, int level)
{
    return a->length > (size_t)level &&
           memcmp(a->functions, b->functions, (size_t)(level + 1) * sizeof(uint32_t)) == 0;
}

static void each_box_weighs_what_its_stacks_do(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_crowd(3, 70));

    driver_resize(driver, 300, 24);
    driver_type(driver, "5u");
    assert_true(driver->view->rows.count > 1000);
    vec_for_each (box, &driver->view->rows) {
        int64_t weight = 0;

        vec_for_each (worker, &driver->view->shown->workers) {
            for (size_t i = 0; i < worker->sites.count; i++) {
                if (begins_alike(worker->sites.items[i].path, box->box.path, box->box.level))
                    weight += worker->picture->sites.items[i].live_bytes;
            }
        }
        assert_int_equal(box->bytes, weight);
        assert_in_range(box->box.width, 1, 300 - box->box.left);
    }
}

static void events_come_from_the_tracer_and_from_workers(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));
    struct snapshot *next = sample_job(126);

    sample_worker(next, SIBLING)->facts.space++;
    sample_worker(next, SIBLING)->facts.since = 126;
    driver_type(driver, "6");
    driver_show(driver, next);
    assert_selects(driver, "2m06s 4302 exec pt_data_worker 1");
    assert_above(driver, "1m30s 4300 failure 2.0 GB of cuda:0", "1m20s 4305 exit SIGKILL");
    assert_above(driver, "1m00s 4305 fork from 4300", "50s 4300 flush tvm.pooled released 8.0 MB");
    assert_shows(driver, "40s 4303 tracing heap tracing is now paused");
    assert_int_equal(driver->view->rows.count, 5 + 2 * 2 + 3 + 1);
    driver_type(driver, "j\n");
    assert_shows(driver, "predict (model.py:74)");
}

static void output_follows_its_end_until_scrolled_back(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_resize(driver, 80, 6);
    driver->output = "one\ntwo\nthree\nfour\n";
    driver_type(driver, "7");
    assert_hides(driver, "one");
    driver_type(driver, "k");
    driver->output = "one\ntwo\nthree\nfour\nfive\n";
    driver_show(driver, sample_job(126));
    assert_shows(driver, "one");
    driver_type(driver, "G");
    assert_shows(driver, "five");
}

static void a_large_snapshot_is_taken_in_by_steps(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));
    int steps = 0;

    view_offer(driver->view, sample_crowd(10, 300));
    for (; !view_work(driver->view); steps++)
        assert_int_equal(driver->view->shown->workers.count, 7);
    assert_true(steps > 5);
    driver_type(driver, "4s");
    assert_int_equal(driver->view->rows.count, 3000);
    for (int64_t above = INT64_MAX; driver_find(driver, " 3000/3000") < 0;) {
        assert_true(view_selected(driver->view)->bytes <= above);
        above = view_selected(driver->view)->bytes;
        driver_press(driver, INPUT_PAGE_DOWN);
    }
    driver_show(driver, sample_job(126));
    assert_int_equal(HASH_COUNT(driver->view->index.paths), 8);
}

RUN_TESTS(TEST(the_overview_answers_without_a_key), TEST(without_findings_the_verdict_is_shown),
          TEST(the_time_left_stands_beside_its_own_limit), TEST(an_oom_kill_is_told_at_once),
          TEST(enter_drills_down_and_escape_comes_back), TEST(pages_outlive_what_they_are_about),
          TEST(workers_are_a_tree_or_grouped_by_role), TEST(a_ring_of_reused_pids_loses_no_worker),
          TEST(pools_show_use_and_idle_buffers), TEST(stacks_add_up_only_what_belongs_together),
          TEST(a_window_is_never_shown_as_live), TEST(the_flame_graph_is_walked_and_zoomed),
          TEST(each_box_weighs_what_its_stacks_do),
          TEST(events_come_from_the_tracer_and_from_workers),
          TEST(output_follows_its_end_until_scrolled_back),
          TEST(a_large_snapshot_is_taken_in_by_steps))
