/* How an attempt to change a process ends. The error gives the reason, without a remedy. */
#pragma once

#include "user/base/error.h"

enum outcome { OUTCOME_DONE, OUTCOME_NOT_NOW, OUTCOME_REFUSED };

#define NOT_NOW(error, ...) (error_set(error, __VA_ARGS__), OUTCOME_NOT_NOW)
#define REFUSED(error, ...) (error_set(error, __VA_ARGS__), OUTCOME_REFUSED)
