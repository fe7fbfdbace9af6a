// C++ allocation, including a failed one whose exception is caught.
#include "tests/workloads/workload.h"

#include <cstdint>
#include <new>
#include <sys/wait.h>

namespace model
{

struct Tensor {
    char values[4000];
};

struct alignas(256) Tile {
    char values[512];
};

struct Cache {
    static void remember(int count);
};

FRAME void Cache::remember(int count)
{
    for (int i = 0; i < count; i++)
        keep(new Tensor);
}

FRAME void use_every_form()
{
    for (int i = 0; i < 1000; i++) {
        keep(new char[7]);
        keep(new (std::nothrow) char[70]);
        keep(new Tile);
        delete static_cast<Tensor *>(keep(new Tensor));
        delete[] static_cast<char *>(keep(new char[300000]));
        delete static_cast<Tile *>(keep(new (std::nothrow) Tile));
    }
    keep(new char[3000000]);
}

FRAME void retry_smaller()
{
    volatile size_t too_much = SIZE_MAX / 4;

    try {
        keep(new char[too_much]);
        abort();
    } catch (const std::bad_alloc &) {
        keep(new char[900]);
    }
}

FRAME void throw_often()
{
    for (int i = 0; i < 100; i++)
        retry_smaller();
}

} // namespace model

static FRAME void allocate(char ** /*arguments*/)
{
    model::Cache::remember(25);
    model::use_every_form();
}

// A fresh child has its parent's breakpoints, but for a moment no programs.
static void throw_and_retry(char ** /*arguments*/)
{
    int status = 0;

    std::set_new_handler([] { throw std::bad_alloc(); });
    pid_t child = fork();
    model::throw_often();
    if (child == 0)
        _exit(0);
    require(waitpid(child, &status, 0) == child && status == 0);
}

int main(int /*argc*/, char **argv)
{
    static const scenario SCENARIOS[] = {
        {"allocate", allocate}, {"throw", throw_and_retry}, {nullptr, nullptr}};

    return play_scenario(SCENARIOS, argv);
}
