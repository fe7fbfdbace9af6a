#include "tests/unit/unit.h"

#include "tests/screen/driver.h"
#include "tui/keys.h"
#include "tui/screen.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static void trace(void *context, uint64_t worker_id, enum tracing_wish wish)
{
    struct driver *driver = context;

    driver->traced_worker = worker_id;
    driver->wish = wish;
    driver->wishes++;
}

static void save(void *context, const struct snapshot *snapshot)
{
    ((struct driver *)context)->saved = snapshot;
}

static char *read_output(void *context)
{
    return must_strdup(((struct driver *)context)->output);
}

/* From `column` on. Returns the new end of `text`. */
static char *append_line(char *text, const struct canvas *canvas, int column, int line)
{
    for (bool is_after_space = false; column < canvas->width; column++) {
        const struct cell *cell = canvas_cell(canvas, column, line);

        if (cell->character && !(cell->character == ' ' && is_after_space))
            text += wctomb(text, (wchar_t)cell->character);
        if (cell->accent)
            text += wctomb(text, (wchar_t)cell->accent);
        is_after_space = cell->character == ' ';
    }
    return stpcpy(text, "\n");
}

void driver_resize(struct driver *driver, int width, int height)
{
    screen_draw(driver->view, canvas_reset(&driver->canvas, width, height));
    free(driver->text);
    char *end = driver->text = must_calloc((size_t)(width + 1) * height + 1, 8);
    for (int line = 0; line < height; line++)
        end = append_line(end, &driver->canvas, 0, line);
}

static void draw(struct driver *driver)
{
    while (view_has_work(driver->view))
        view_work(driver->view);
    driver_resize(driver, driver->canvas.width, driver->canvas.height);
}

struct driver *driver_create(struct snapshot *snapshot)
{
    struct driver *driver = must_calloc(1, sizeof(*driver));

    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    driver->output = "";
    driver->view = view_create((struct dashboard_hooks){driver, true, trace, save, read_output});
    driver_resize(driver, 80, 24);
    if (snapshot)
        driver_show(driver, snapshot);
    return driver;
}

void driver_destroy(struct driver **driver)
{
    view_destroy((*driver)->view);
    canvas_free(&(*driver)->canvas);
    free((*driver)->text);
    free(*driver);
}

void driver_show(struct driver *driver, struct snapshot *snapshot)
{
    view_offer(driver->view, snapshot);
    draw(driver);
}

void driver_press(struct driver *driver, int key)
{
    keys_handle(driver->view, (struct input){.key = key});
    draw(driver);
}

void driver_type(struct driver *driver, const char *keys)
{
    for (; *keys; keys++)
        driver_press(driver, (unsigned char)*keys);
}

int driver_find(const struct driver *driver, const char *text)
{
    const char *found = strstr(driver->text, text);
    int line = 0;

    for (const char *next = driver->text; found && next < found; next++)
        line += *next == '\n';
    return found ? line : -1;
}

/* The first cell at which `text` starts in this style, or in any for STYLES; or -1. */
static int locate(const struct driver *driver, const char *text, enum style style)
{
    const struct canvas *canvas = &driver->canvas;
    AUTO_FREE char *rest = must_calloc((size_t)canvas->width + 1, 8);

    for (int i = 0; i < canvas->width * canvas->height; i++) {
        if (style != STYLES && canvas->cells[i].style != style)
            continue;
        append_line(rest, canvas, i % canvas->width, i / canvas->width);
        if (strncmp(rest, text, strlen(text)) == 0)
            return i;
    }
    return -1;
}

bool driver_selects(const struct driver *driver, const char *text)
{
    return locate(driver, text, STYLE_SELECTED) >= 0;
}

void driver_click(struct driver *driver, const char *text)
{
    int cell = locate(driver, text, STYLES);

    assert_on_screen(driver, cell >= 0);
    keys_handle(driver->view, (struct input){INPUT_CLICK, cell % driver->canvas.width,
                                             cell / driver->canvas.width});
    draw(driver);
}

void driver_fail(const struct driver *driver, const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s\nAt %dx%d, not so: %s\n", driver->text, driver->canvas.width,
            driver->canvas.height, condition);
    _fail(file, line);
}
