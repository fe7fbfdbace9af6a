/* Drives a view without a terminal, and reads what it draws. */
#pragma once

#include "tui/input.h"
#include "tui/view.h"

#define ESC "\033"

struct driver {
    struct view *view;
    struct canvas canvas;
    char *text; /* as last drawn, with a newline after each line */

    /* What the hooks were last given. */
    uint64_t traced_worker;
    int wishes;
    enum tracing_wish wish;
    const struct snapshot *saved;
    const char *output;
};

#define AUTO_DRIVER CLEANUP(driver_destroy) struct driver *

/* A live view at 80x24. Takes over `snapshot`, which may be NULL. */
struct driver *driver_create(struct snapshot *snapshot);
void driver_destroy(struct driver **driver);

/* Each draws afterwards. */
void driver_show(struct driver *driver, struct snapshot *snapshot);
void driver_resize(struct driver *driver, int width, int height);
void driver_type(struct driver *driver, const char *keys);
void driver_press(struct driver *driver, int key);
void driver_click(struct driver *driver, const char *text);

/* The first line that has `text`, or -1. Runs of spaces count as one. */
int driver_find(const struct driver *driver, const char *text);

/* Whether `text` is on the screen in the style of the selection. */
bool driver_selects(const struct driver *driver, const char *text);

#define assert_on_screen(driver, condition) \
    ((condition) ? (void)0 : driver_fail(driver, #condition, __FILE__, __LINE__))
#define assert_shows(driver, text) assert_on_screen(driver, driver_find(driver, text) >= 0)
#define assert_hides(driver, text) assert_on_screen(driver, driver_find(driver, text) < 0)
#define assert_selects(driver, text) assert_on_screen(driver, driver_selects(driver, text))
#define assert_above(driver, upper, lower)                      \
    assert_on_screen(driver, driver_find(driver, upper) >= 0 && \
                                 driver_find(driver, upper) < driver_find(driver, lower))

void driver_fail(const struct driver *driver, const char *condition, const char *file, int line);
