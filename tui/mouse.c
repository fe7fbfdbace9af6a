#include "tui/mouse.h"

#include <ctype.h>
#include <curses.h>
#include <stdlib.h>

enum { BYTE_REPORT = KEY_MAX + 0x1000, DECIMAL_REPORT };
enum { LEFT_BUTTON = 0, WHEEL_UP = 64, WHEEL_DOWN = 65, MODIFIERS = 0x1c };
enum { REST_OF_REPORT_MILLISECONDS = 25, MOST_DIGITS = 5 };

bool mouse_enable(void)
{
    /* On the console, ncurses would load libgpm, whose events are not read here. */
    setenv("NCURSES_GPM_TERMS", "none", true);
    if (mousemask(BUTTON1_PRESSED, NULL) == 0)
        return false;
    define_key(NULL, KEY_MOUSE);
    define_key("\033[M", BYTE_REPORT);
    define_key("\033[<", DECIMAL_REPORT);
    return true;
}

/* `*end` is the character after it. */
static int read_number(int *end)
{
    int number = 0;

    for (int digits = 0; (*end = getch()) < KEY_MIN && isdigit(*end) && digits < MOST_DIGITS;
         digits++)
        number = 10 * number + (*end - '0');
    return number;
}

static int key_of(int button)
{
    button &= ~MODIFIERS;
    if (button == WHEEL_UP || button == WHEEL_DOWN)
        return button == WHEEL_UP ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
    return button == LEFT_BUTTON ? INPUT_CLICK : INPUT_UNKNOWN;
}

/* A report is the button, the column and the line. A decimal one ends in "m" for a release. */
bool mouse_read(int code, struct input *input)
{
    int fields[3];
    int end = 'M';

    if (code != BYTE_REPORT && code != DECIMAL_REPORT)
        return false;
    timeout(REST_OF_REPORT_MILLISECONDS);
    for (int i = 0; i < 3; i++)
        fields[i] = code == BYTE_REPORT ? getch() - ' ' : read_number(&end);
    timeout(0);
    *input = (struct input){end == 'M' ? key_of(fields[0]) : INPUT_UNKNOWN, fields[1] - 1,
                            fields[2] - 1};
    return true;
}
