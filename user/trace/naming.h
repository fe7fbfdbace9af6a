/* Turns the stacks that BPF sends into named ones. */
#pragma once

#include "user/ledger/raw_stacks.h"
#include "user/trace/modules.h"

/* Names `raw` unless it has been. The result remains `raw`'s. */
struct stack *naming_name_stack(struct modules *modules, struct raw_stack *raw);
