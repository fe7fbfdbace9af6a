#include "tui/rescue.h"

#include "user/base/alloc.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { SPARE_STACK_BYTES = 65536 };

static const int FATAL[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE,  SIGILL,
                            SIGTRAP, SIGSYS, SIGALRM, SIGXCPU, SIGPWR};

static struct {
    volatile sig_atomic_t is_armed;
    struct termios settings;
    char text[256];
    size_t length;
    struct sigaction earlier[ARRAY_SIZE(FATAL)];
} rescue;

void rescue_disarm(void)
{
    for (size_t i = 0; rescue.is_armed && i < ARRAY_SIZE(FATAL); i++)
        sigaction(FATAL[i], &rescue.earlier[i], NULL);
    rescue.is_armed = false;
}

static void restore(void)
{
    if (!rescue.is_armed)
        return;
    rescue_disarm();
    if (tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.settings) == 0)
        TEMP_FAILURE_RETRY(write(STDOUT_FILENO, rescue.text, rescue.length));
}

static void restore_and_die(int number)
{
    restore();
    raise(number);
}

/* "$<5>" asks for a delay, and is not for the terminal to see. */
static void add_step(const char *step)
{
    for (; step && *step && rescue.length < sizeof(rescue.text); step++) {
        if (strncmp(step, "$<", 2) == 0 && strchr(step, '>'))
            step = strchr(step, '>');
        else
            rescue.text[rescue.length++] = *step;
    }
}

void rescue_arm(const struct termios *settings, const char *const *steps, size_t count)
{
    static char spare_stack[SPARE_STACK_BYTES];
    struct sigaction action = {.sa_handler = restore_and_die, .sa_flags = SA_ONSTACK};
    stack_t stack;

    rescue.settings = *settings;
    rescue.length = 0;
    for (size_t i = 0; i < count; i++)
        add_step(steps[i]);
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof(spare_stack)}, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(FATAL); i++) {
        sigaction(FATAL[i], NULL, &rescue.earlier[i]);
        if (rescue.earlier[i].sa_handler != SIG_IGN)
            sigaction(FATAL[i], &action, NULL);
    }
    rescue.is_armed = true;
    alloc_set_last_act(restore);
}
