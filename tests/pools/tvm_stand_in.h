// How tvm_user drives a TVM stand-in, which it loads with dlopen.
#pragma once

#include <cstddef>

struct TvmStandIn {
    void *(*take)(size_t size); // returns a handle
    void (*give_back)(void *handle);
    void (*clear)();
    size_t (*held)();
};
