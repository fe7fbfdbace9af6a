#include "tests/unit/unit.h"

#include "user/base/blind_spot.h"
#include "user/base/text.h"
#include "user/base/units.h"

static void sizes_never_round_up_to_an_extra_digit(void **state)
{
    assert_string_equal(format_bytes(0).text, "0 B");
    assert_string_equal(format_bytes(999).text, "999 B");
    assert_string_equal(format_bytes(1500).text, "1.5 kB");
    assert_string_equal(format_bytes(99960).text, "100 kB");
    assert_string_equal(format_bytes(999600).text, "1.0 MB");
    assert_string_equal(format_bytes(1.8e19).text, "18.0 EB");
    assert_string_equal(format_rate(-2e6).text, "-2.0 MB/s");
    assert_string_equal(format_change(2e6).text, "+2.0 MB");
    assert_string_equal(format_rate(0.2).text, "0");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_duration(59.6).text, "1m00s");
    assert_string_equal(format_duration(11220).text, "3h07m");
}

static void durations_parse_or_are_refused(void **state)
{
    static const struct {
        const char *text;
        double seconds;
    } GOOD[] = {{"30", 30}, {"30s", 30}, {".5", 0.5}, {"1.5m", 90}, {"2h", 7200}, {"250ms", 0.25}};
    static const char *const BAD[] = {"", "0", "-1", "s", "5x", "1e3", "inf", "0x10", "1,5", " 1"};
    double seconds;

    for (size_t i = 0; i < ARRAY_SIZE(GOOD); i++) {
        assert_true(parse_duration(GOOD[i].text, &seconds));
        assert_near(seconds, GOOD[i].seconds, 1e-9);
    }
    for (size_t i = 0; i < ARRAY_SIZE(BAD); i++)
        assert_false(parse_duration(BAD[i], &seconds));
}

static void counts_do_not_wrap(void **state)
{
    uint64_t count;

    assert_true(parse_count("010", 10, &count));
    assert_int_equal(count, 10);
    assert_false(parse_count("11", 10, &count));
    assert_false(parse_count("-1", UINT64_MAX, &count));
    assert_false(parse_count("18446744073709551616", UINT64_MAX, &count));
}

static void control_characters_are_escaped(void **state)
{
    assert_new_string(text_to_printable("a\x1b[0m\n\x7f"), "a\\x1b[0m\\x0a\\x7f");
    assert_new_string(text_to_printable("\xc2\x9b"), "\\xc2\\x9b");
    /* NOLINTNEXTLINE(misc-misleading-bidirectional): a right-to-left override is the case */
    assert_new_string(text_to_printable("\xe2\x80\xae"), "\\xe2\\x80\\xae");
    assert_new_string(text_to_printable("é漢😀"), "é漢😀");
}

static void invalid_utf8_is_replaced(void **state)
{
    assert_new_string(text_to_utf8("\x1b é"), "\x1b é");
    assert_new_string(text_to_utf8("cut\xe6\xbc"), "cut\ufffd\ufffd");
    assert_new_string(text_to_utf8("\xc0\xaf"), "\ufffd\ufffd");                     /* overlong */
    assert_new_string(text_to_utf8("\xed\xa0\x80"), "\ufffd\ufffd\ufffd");           /* surrogate */
    assert_new_string(text_to_utf8("\xf4\x90\x80\x80"), "\ufffd\ufffd\ufffd\ufffd"); /* too high */
}

static void blind_spots_add_up_and_all_have_words(void **state)
{
    blind_spot_list spots = {0};

    blind_spots_add(&spots, BLIND_STACKS_LOST, 0, NULL);
    assert_int_equal(spots.count, 0);
    for (enum blind_kind kind = 0; kind < BLIND_KINDS; kind++) {
        assert_non_null(blind_kind_name(kind));
        blind_spots_add(&spots, kind, 1000, NULL);
        blind_spots_add(&spots, kind, 200, NULL);
    }
    assert_int_equal(spots.count, BLIND_KINDS);
    assert_new_string(blind_spot_summary(&spots.items[BLIND_STACKS_LOST]),
                      "Some blocks are counted without their stack, for lack of room "
                      "(blocks: 1,200); raise --max-stacks.");
    blind_spots_free(&spots);
}

static void a_command_loses_its_directories(void **state)
{
    assert_new_string(text_without_directories("/usr/bin/python3 a/b.py --in=/x/y out/"),
                      "python3 b.py --in=y out/");
}

RUN_TESTS(TEST(a_command_loses_its_directories), TEST(sizes_never_round_up_to_an_extra_digit),
          TEST(durations_parse_or_are_refused), TEST(counts_do_not_wrap),
          TEST(control_characters_are_escaped), TEST(invalid_utf8_is_replaced),
          TEST(blind_spots_add_up_and_all_have_words))
