/*
 * A workload that has nothing of CUDA until it is told to go on. Then it loads another workload
 * that was built as a library, and runs that: late_loader LIBRARY SCENARIO...
 */
#include <dlfcn.h>

#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
    checkpoint("ready");

    void *library = dlopen(argv[1], RTLD_NOW);
    int (*its_main)(int, char **) = library ? dlsym(library, "main") : NULL;

    return its_main ? its_main(argc - 1, argv + 1) : 2;
}
