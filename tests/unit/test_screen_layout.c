#include "tests/unit/unit.h"

#include "tests/screen/driver.h"
#include "tests/screen/sample.h"
#include "tui/layout.h"
#include "tui/transcript.h"
#include "tui/wording.h"

#include <wchar.h>

static const int WIDTHS[] = {20, 21, 31, 42, 59, 60, 79, 80, 100, 132, 300};
static const int HEIGHTS[] = {5, 6, 8, 12, 24, 50, 100};

/* How to reach each page, and what it must show however small the screen is. */
static const struct {
    const char *keys;
    const char *essence;
} PAGES[] = {
    {"", "Worker 4301 leaks"},
    {"\n", "Worker 4301 leaks"},
    {"\n\n", "250 MB"},
    {"\n\n\n", "decode_frame"},
    {"2", "4300"},
    {"2r", "+2.0 MB/s"},
    {"3", "40.0 MB"},
    {"3\n", "102 MB"},
    {"3\n\n", "tvm::"},
    {"4", "250 MB"},
    {"5", "decode_"},
    {"6", "failure"},
    {"7", "The command"},
    {"?", "Show"},
    {"b", "Blocks"},
    {"jjt", "Trace worker"},
    {"/x", "Search"},
};

static void bands_tile_every_height(void **state)
{
    for (int height = 0; height <= 100; height++) {
        struct band bands[] = {[0] = {.rank = 2, .least = 3, .ideal = 9},
                               [1] = {.rank = 0, .least = 4, .ideal = 50, .takes_rest = true},
                               [2] = {.rank = 1, .least = 1, .ideal = 1},
                               [3] = {.rank = 3, .least = 2, .ideal = 0}};
        int next = 7;

        layout_bands((struct area){NULL, 0, 7, 80, height}, bands, ARRAY_SIZE(bands));
        for (size_t i = 0; i < ARRAY_SIZE(bands); i++) {
            assert_int_equal(bands[i].area.top, next);
            next += bands[i].area.height;
        }
        assert_int_equal(next, 7 + height);
        assert_int_equal(bands[0].area.height >= 3, height >= 8);
        assert_int_equal(bands[2].area.height, height >= 5);
        assert_int_equal(bands[3].area.height, 0);
    }
}

static void assert_cells_are_sound(const struct canvas *canvas)
{
    for (int line = 0; line < canvas->height; line++) {
        for (int column = 0, width; column < canvas->width; column += width) {
            const struct cell *cell = canvas_cell(canvas, column, line);

            width = wcwidth((wchar_t)cell->character);
            assert_in_range(width, 1, canvas->width - column);
            assert_true(width == 1 || cell[1].character == 0);
            assert_true(!canvas->is_ascii || (cell->character < 0x7f && !cell->accent));
        }
    }
}

static void every_page_keeps_its_essence_from_20x5_to_300x100(void **state)
{
    for (size_t page = 0; page < ARRAY_SIZE(PAGES); page++) {
        AUTO_DRIVER driver = driver_create(sample_job(125));

        driver_type(driver, PAGES[page].keys);
        for (size_t i = 0; i < ARRAY_SIZE(WIDTHS) * ARRAY_SIZE(HEIGHTS); i++) {
            driver->canvas.is_ascii = i % 2;
            driver_resize(driver, WIDTHS[i % ARRAY_SIZE(WIDTHS)], HEIGHTS[i / ARRAY_SIZE(WIDTHS)]);
            assert_cells_are_sound(&driver->canvas);
            assert_shows(driver, PAGES[page].essence);
            if (driver->canvas.height > 5 && driver->view->prompt == PROMPT_NONE)
                assert_int_equal(driver_find(driver, "?Help"), driver->canvas.height - 1);
        }
    }
}

static void every_page_survives_smaller_screens(void **state)
{
    for (size_t page = 0; page < ARRAY_SIZE(PAGES); page++) {
        AUTO_DRIVER driver = driver_create(sample_job(125));

        driver_type(driver, PAGES[page].keys);
        for (int i = 0; i < 20 * 6; i++) {
            driver_resize(driver, i % 20, i / 20);
            assert_cells_are_sound(&driver->canvas);
        }
    }
}

static void the_time_left_shows_at_every_size(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    for (int width = 20; width <= 300; width++) {
        driver_resize(driver, width, 5 + width % 96);
        assert_shows(driver, "2.1 GB");
        assert_shows(driver, "33m20s left");
    }
}

static void text_is_measured_cut_and_made_safe(void **state)
{
    AUTO_DRIVER driver = driver_create(sample_job(125));

    assert_int_equal(canvas_measure(&driver->canvas, "読e\xcc\x81\033"), 2 + 1 + 4);
    driver_type(driver, "4");
    assert_shows(driver, "\\x1b]0;title\\x07読み込みe\xcc\x81\\xff");
    assert_shows(driver, "index::Cache<...>");
    driver->canvas.is_ascii = true;
    driver_resize(driver, 80, 24);
    assert_shows(driver, "\\x07????e?\\xff");

    driver->canvas.is_ascii = false;
    struct area line = canvas_reset(&driver->canvas, 4, 1);
    struct area second = {&driver->canvas, 1, 0, 1, 1};
    put(&line, STYLE_PLAIN, "読み込");
    assert_int_equal(driver->canvas.cells[2].character, L'…');
    put(&second, STYLE_PLAIN, "x");
    assert_int_equal(driver->canvas.cells[0].character, ' ');
}

static void a_commands_output_becomes_plain_lines(void **state)
{
    const char *output = "\033[1;31mred\033(B\033[m\tx\r\n 10%\r100%\n\033]0;title\aend\033[";

    assert_new_string(transcript_next_line(&output), "red     x");
    assert_new_string(transcript_next_line(&output), "100%");
    assert_new_string(transcript_next_line(&output), "end");
    assert_string_equal(output, "");
}

static void forecasts_are_kept_short(void **state)
{
    assert_string_equal(word_time_left(3 * 86400).text, "3 days left");
    assert_string_equal(word_time_left(1e18).text, "over 30 days left");
}

RUN_TESTS(TEST(bands_tile_every_height), TEST(every_page_keeps_its_essence_from_20x5_to_300x100),
          TEST(every_page_survives_smaller_screens), TEST(the_time_left_shows_at_every_size),
          TEST(text_is_measured_cut_and_made_safe), TEST(a_commands_output_becomes_plain_lines),
          TEST(forecasts_are_kept_short))
