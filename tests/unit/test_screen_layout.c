#include "tests/unit/unit.h"

#include "tui/layout.h"

static void bands_tile_every_screen(void **state)
{
    for (int lines = 0; lines <= 200; lines++) {
        for (size_t workers = 0; workers <= 600; workers += 1 + workers) {
            struct screen_layout layout = layout_screen(lines, workers, workers % 7);
            struct band bands[] = {layout.title,    layout.notice,   layout.panes[0], layout.memory,
                                   layout.panes[1], layout.panes[2], layout.keys};
            int next = 0;

            for (size_t i = 0; i < ARRAY_SIZE(bands); i++) {
                assert_int_equal(bands[i].top, next);
                assert_true(bands[i].height >= 0);
                next += bands[i].height;
            }
            assert_int_equal(next, lines);
            assert_true(lines < 5 || layout.panes[PANE_STACKS].height >= 2);
        }
    }
}

static void a_standard_terminal_shows_all_panes_however_many_workers(void **state)
{
    struct screen_layout layout = layout_screen(24, 500, 0);

    for (enum pane pane = 0; pane < PANES; pane++)
        assert_true(layout.panes[pane].height >= 6);
}

RUN_TESTS(TEST(bands_tile_every_screen),
          TEST(a_standard_terminal_shows_all_panes_however_many_workers))
