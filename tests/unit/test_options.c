#include "tests/unit/unit.h"

#include "user/cli/options.h"

#include <string.h>

#define ARGV(...) ((char *[]){"memwatch", __VA_ARGS__, NULL})

static void values_may_be_joined_or_apart(void **state)
{
    char **argv = ARGV("-p1,2", "--pid=3", "-p", "4\n5", "-d", "5m", "--interval=2", "-o", "-");
    struct options options;
    struct error error;

    assert_true(options_parse(&options, argv, &error));
    assert_int_equal(options.command, COMMAND_WATCH);
    assert_int_equal(options.pids.count, 5);
    assert_int_equal(options.pids.items[4], 5);
    assert_near(options.duration, 300, 0);
    assert_near(options.interval, 2, 0);
    assert_string_equal(options.output, "-");
    options_free(&options);
}

static void run_leaves_the_commands_own_flags_alone(void **state)
{
    char **with_dashes = ARGV("--no-tui", "run", "-d", "1", "--", "run", "-p", "--help");
    char **without = ARGV("run", "run", "-p", "--help");
    struct options options;
    struct error error;

    for (int i = 0; i < 2; i++) {
        assert_true(options_parse(&options, i ? without : with_dashes, &error));
        assert_int_equal(options.command, COMMAND_RUN);
        assert_string_equal(options.program[0], "run");
        assert_string_equal(options.program[2], "--help");
        assert_null(options.program[3]);
        options_free(&options);
    }
}

static void rates_and_budgets_have_units(void **state)
{
    struct options options;
    struct error error;

    assert_true(options_parse(&options, ARGV("-p1"), &error));
    assert_int_equal(options.policy.mode, MODE_AUTO);
    assert_near(options.policy.budget, 0.1, 1e-9);
    options_free(&options);
    assert_true(
        options_parse(&options, ARGV("-p1", "--budget=2.5%", "--fail-over", "1.5MiB/min"), &error));
    assert_near(options.policy.budget, 0.025, 1e-9);
    assert_near(options.fail_over, 1.5 * 1048576 / 60, 1e-6);
    options_free(&options);
}

static void assert_refused(char **argv, const char *phrase)
{
    struct options options;
    struct error error;

    assert_false(options_parse(&options, argv, &error));
    if (!strstr(error.message, phrase) || !strstr(error.message, "; "))
        fail_msg("wanted '%s' and a remedy in: %s", phrase, error.message);
    options_free(&options);
}

static void mistakes_are_named(void **state)
{
    assert_refused(ARGV("--dur", "1"), "did you mean --duration?");
    assert_refused(ARGV("--notui"), "did you mean --no-tui?");
    assert_refused(ARGV("-output", "x"), "did you mean --output?");
    assert_refused(ARGV("-x"), "unknown option -x");
    assert_refused(ARGV("--no-tui=yes"), "takes no value");
    assert_refused(ARGV("-o", "--no-tui"), "needs a value");
    assert_refused(ARGV("-p", "1,,2"), "bad value");
    assert_refused(ARGV("-p", "0"), "bad value");
    assert_refused(ARGV("-p", "4294967297"), "bad value");
    assert_refused(ARGV("-p", "1", "2"), "-p PID[,PID...]");
    assert_refused(ARGV("-p", "1", "-i", "1ms"), "50ms");
    assert_refused(ARGV("-p", "1", "--mode", "fast"), "exact");
    assert_refused(ARGV("-p", "1", "--budget", "0"), "above 0");
    assert_refused(ARGV("-p", "1", "--budget", "101"), "up to 100");
    assert_refused(ARGV("-p", "1", "--fail-over", "1MB"), "1MB/min");
    assert_refused(ARGV("-p", "1", "--fail-over", "MB/s"), "1MB/min");
    assert_refused(ARGV("-p", "1", "--fail-over", "1XB/s"), "1MB/min");
    assert_refused(ARGV("-p", "1", "--max-blocks", "5"), "from 1000");
    assert_refused(ARGV("run", "-p", "1", "--", "true"), "either");
    assert_refused(ARGV("python3", "train.py"), "memwatch run");
}

RUN_TESTS(TEST(rates_and_budgets_have_units), TEST(values_may_be_joined_or_apart),
          TEST(run_leaves_the_commands_own_flags_alone), TEST(mistakes_are_named))
