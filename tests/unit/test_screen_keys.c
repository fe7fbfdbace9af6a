#include "tests/unit/unit.h"

#include "tests/screen/driver.h"
#include "tests/screen/sample.h"
#include "tui/keys.h"

static void the_selection_stays_on_its_row(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));
    struct snapshot *next = sample_job(126);

    driver_click(driver, "pt_data_worker 1");
    sample_worker(next, SIBLING)->growth_bytes = INT32_MAX;
    driver_show(driver, next);
    assert_above(driver, "pt_data_worker 1", "pt_data_worker 0");
    assert_selects(driver, "pt_data_worker 1");
}

static void a_mark_shows_only_what_changes(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));
    struct snapshot *next = sample_job(135);
    struct worker_picture *sibling = sample_worker(next, SIBLING);

    driver_type(driver, "m");
    assert_shows(driver, "Nothing has changed since the mark.");
    stack_release(sibling->sites.items[--sibling->sites.count].stack);
    driver_show(driver, next);
    assert_shows(driver, "SINCE 2m05s");
    assert_shows(driver, "4301 +2.0 MB/s +20.0 MB");
    assert_hides(driver, "pt_data_worker 2");
    driver_type(driver, "3");
    assert_shows(driver, "+500 kB/s +5.0 MB 0 +5.0 MB");
    driver_type(driver, "4");
    assert_above(driver, "+20.0 MB +400 load_clip", "-40.0 MB -801 lookup");
    assert_hides(driver, "cuda:0");
    driver_type(driver, "5");
    assert_shows(driver, "+20.0 MB in 1 stack");
    driver_type(driver, "6");
    assert_shows(driver, "No event");
    driver_type(driver, "m");
    assert_shows(driver, "SIGKILL");
}

static void a_pause_holds_the_screen_and_misses_no_event(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));
    struct snapshot *next = sample_job(130);

    driver_type(driver, "p6");
    sample_worker(next, SIBLING)->facts.exit = (struct worker_exit){EXITED, 3};
    driver_show(driver, next);
    assert_shows(driver, "PAUSED");
    assert_hides(driver, "2m10s");
    driver_type(driver, "p");
    assert_shows(driver, "2m10s 4302 exit exit 3");
}

static void the_arrow_is_on_the_figure_that_ranks(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    assert_hides(driver, "▾RATE");
    driver_resize(driver, 100, 24);
    assert_shows(driver, "▾GREW/1m");
    driver_type(driver, "4");
    assert_shows(driver, "▾RATE");
}

static void search_moves_and_filter_narrows(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "4/NDARRAY.cc\n");
    assert_selects(driver, "[tvm.pooled grew]");
    driver_type(driver, "n");
    assert_selects(driver, "[cuda:0]");
    driver_type(driver, "N" ESC "fffi_\n");
    assert_shows(driver, "FILTER ffi_");
    assert_int_equal(driver->view->rows.count, 2);
    driver_type(driver, ESC "f読み\177\n");
    assert_string_equal(view_page(driver->view)->filter, "読");
    assert_int_equal(driver->view->rows.count, 1);
    driver_type(driver, "fq");
    assert_false(driver->view->wants_to_quit);
    assert_shows(driver, "No stack matches");
    driver_type(driver, ESC);
    assert_int_equal(driver->view->rows.count, 8);
}

static void tracing_shows_its_cost_and_waits_for_a_yes(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));
    struct snapshot *next = sample_job(126);

    driver_type(driver, "t");
    assert_shows(driver, "not measured");
    driver_type(driver, "\n/4303\nt");
    assert_shows(driver, "It took 62% of this worker's time");
    assert_int_equal(driver->wishes, 0);
    driver_type(driver, "y");
    assert_true(driver->traced_worker == PAUSED_LOADER && driver->wish == WISH_PIN);

    sample_worker(next, PAUSED_LOADER)->facts.tracing.is_pinned = true;
    driver_show(driver, next);
    assert_selects(driver, "pinned");
    driver_type(driver, "t");
    assert_int_equal(driver->wish, WISH_UNPIN);
    driver_type(driver, "/4305\nt");
    assert_shows(driver, "Select a running worker");
    assert_int_equal(driver->wishes, 2);
}

static void a_snapshot_outlives_its_saving(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_type(driver, "w");
    driver_show(driver, sample_job(126));
    driver_type(driver, "w");
    assert_shows(driver, "Still saving");
    assert_near(driver->saved->duration, 125, 0);
}

static void the_cursor_goes_through_history_and_events(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(200));

    driver_type(driver, "hh");
    assert_shows(driver, "AT 3m16s");
    assert_shows(driver, "4301 +2.0 MB/s 692 MB");
    driver_type(driver, "[[[");
    assert_shows(driver, "Memory 2.0 GB at 1m00s");
    assert_shows(driver, "Last event: at 1m00s, 4305: fork");
    driver_type(driver, "2");
    assert_shows(driver, "4305 0 280 MB");
    assert_hides(driver, "4304");
    driver_type(driver, "3");
    assert_shows(driver, "70.0 MB 40.0 MB 30.0 MB");
    driver_type(driver, "4");
    assert_shows(driver, "Stacks have no history");
    driver_type(driver, "6]");
    assert_selects(driver, "1m20s 4305 exit");
    driver_type(driver, "]]");
    assert_false(driver->view->has_cursor);
}

static void the_mouse_reaches_tabs_rows_headings_and_keys(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    driver_click(driver, "Stacks");
    driver_click(driver, "LIVE");
    assert_selects(driver, "4.0 GB");
    driver_press(driver, INPUT_WHEEL_DOWN);
    assert_selects(driver, "[cuda:0]");
    driver_click(driver, "[cuda:0]");
    assert_shows(driver, "CALL STACK");
    driver_click(driver, "Back");
    driver_click(driver, "Overview");
    driver_click(driver, "────");
    assert_true(driver->view->has_cursor);
    driver_click(driver, "Quit");
    assert_true(driver->view->wants_to_quit);
}

static void help_comes_from_the_key_table_even_before_a_snapshot(void **state)
{
    AUTO_DRIVER driver = driver_create(NULL);

    assert_shows(driver, "Starting");
    driver_resize(driver, 80, 40);
    driver_type(driver, "?");
    for (const struct binding *binding = BINDINGS; binding->keys[0]; binding++)
        assert_shows(driver, binding->help ? binding->help : "");
}

/* For the sanitizers' sake, above all. */
static void any_run_of_keys_leaves_a_selection_in_range(void **state)
{
    AUTO_DRIVER driver = driver_create(NULL);
    uint64_t bindings = 1;

    while (BINDINGS[bindings].keys[0])
        bindings++;
    for (uint64_t i = 0; i < 6000; i++) {
        unsigned luck = hash_bytes(&i, sizeof(i));

        if (i > 200 && luck % 23 == 0)
            view_offer(driver->view, luck % 5 ? sample_job(100 + (double)i)
                                              : must_calloc(1, sizeof(struct snapshot)));
        view_work(driver->view);
        keys_handle(driver->view,
                    (struct input){luck % 7 ? BINDINGS[luck / 7 % bindings].keys[0] : INPUT_CLICK,
                                   (int)(luck / 9 % 70), (int)(luck / 999 % 20)});
        if (luck % 3 != 0)
            driver_resize(driver, 70, 20);
        assert_true(!view_selected(driver->view) ||
                    view_page(driver->view)->selection.index < driver->view->rows.count);
    }
}

RUN_TESTS(TEST(the_arrow_is_on_the_figure_that_ranks), TEST(the_selection_stays_on_its_row),
          TEST(a_mark_shows_only_what_changes), TEST(a_pause_holds_the_screen_and_misses_no_event),
          TEST(search_moves_and_filter_narrows), TEST(tracing_shows_its_cost_and_waits_for_a_yes),
          TEST(a_snapshot_outlives_its_saving), TEST(the_cursor_goes_through_history_and_events),
          TEST(the_mouse_reaches_tabs_rows_headings_and_keys),
          TEST(help_comes_from_the_key_table_even_before_a_snapshot),
          TEST(any_run_of_keys_leaves_a_selection_in_range))
