#include "tests/unit/unit.h"

#include "user/cli/keeper.h"
#include "user/cli/save_pace.h"

static void notice_exit(struct keeper *keeper, enum exit_reason reason)
{
    struct worker_reading worker = {.facts = {.pid = 7, .exit = {reason, 9}}};

    keeper_notice(keeper, &(struct observation){.workers = {&worker, .count = 1}});
}

static void without_files_only_an_oom_kill_is_saved(void **state)
{
    CLEANUP(options_free) struct options options;
    struct error error;

    assert_true(options_parse(&options, (char *[]){"memwatch", "-p1", NULL}, &error));
    struct keeper *keeper = keeper_open(&options, &error);
    notice_exit(keeper, KILLED_BY_SIGNAL);
    assert_false(keeper_is_due(keeper, true));
    notice_exit(keeper, KILLED_BY_OOM);
    assert_true(keeper_is_due(keeper, false));
    keeper_close(keeper);
}

static void saves_are_paced_by_their_cost_but_not_past_a_kill(void **state)
{
    struct save_pace quick = {.last_start = 100, .last_duration = 0.01};
    struct save_pace slow = {.last_start = 100, .last_duration = 0.4};

    assert_true(save_is_due(quick, 101, true));
    assert_false(save_is_due(quick, 101, false));
    assert_false(save_is_due(slow, 101, true));
    assert_true(save_is_due(slow, 102, false));
    slow.has_unsaved_kill = true;
    assert_true(save_is_due(slow, 101, false));
    assert_false(save_is_due(slow, 100.5, false));
}

static void one_stall_does_not_hold_up_the_next_save(void **state)
{
    struct save_pace stalled = {.last_start = 100, .last_duration = 600};

    assert_false(save_is_due(stalled, 701, true));
    assert_true(save_is_due(stalled, 706, false));
}

RUN_TESTS(TEST(one_stall_does_not_hold_up_the_next_save),
          TEST(without_files_only_an_oom_kill_is_saved),
          TEST(saves_are_paced_by_their_cost_but_not_past_a_kill))
