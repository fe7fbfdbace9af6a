/* cmocka, with what it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "user/base/alloc.h"

#include <math.h>

#define assert_near(actual, expected, tolerance) \
    assert_true(fabs((double)(actual) - (double)(expected)) <= (tolerance))

/* Checks a string that the caller would have to free. */
#define assert_new_string(call, expected)       \
    do {                                        \
        AUTO_FREE char *actual_ = (call);       \
        assert_string_equal(actual_, expected); \
    } while (0)

#define RUN_TESTS(...)                                        \
    int main(void)                                            \
    {                                                         \
        const struct CMUnitTest tests[] = {__VA_ARGS__};      \
        return cmocka_run_group_tests(tests, NULL, NULL) > 0; \
    }

#define TEST cmocka_unit_test
