// Loads the TVM stand-in that the second argument names, and feeds it ever new sizes.
#include "tests/pools/tvm_stand_in.h"
#include "tests/workloads/workload.h"

#include <dlfcn.h>

constexpr size_t PAGE = 4096;
static const TvmStandIn *tvm;

FRAME void run_new_shapes()
{
    for (size_t pages = 1; pages <= 40; pages++)
        tvm->give_back(tvm->take(pages * PAGE - 100));
}

FRAME void hold_output()
{
    keep(tvm->take(10 * PAGE - 1));
}

// Fits only after the pool has caught the failure and dropped its idle buffers.
FRAME void hold_large_output()
{
    keep(tvm->take(4000 * PAGE));
}

static void serve(char **arguments)
{
    void *library = dlopen(arguments[0], RTLD_NOW);

    require(library != nullptr);
    tvm = static_cast<const TvmStandIn *>(dlsym(library, "tvm_stand_in"));
    checkpoint("loaded");
    run_new_shapes();
    hold_output();
    tell("held", static_cast<long>(tvm->held()));
    checkpoint("served");
    hold_large_output();
    tvm->clear();
    tell("held", static_cast<long>(tvm->held()));
}

int main(int /*argc*/, char **argv)
{
    static const scenario SCENARIOS[] = {{"serve", serve}, {nullptr, nullptr}};

    return play_scenario(SCENARIOS, argv);
}
