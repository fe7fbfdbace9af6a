/* A stand-in for MXNet's JNI library: each handle owns a block of native memory. */
#include "tests/workloads/workload.h"

#include <jni.h>
#include <sys/mman.h>

#define NATIVE(name) JNICALL Java_org_apache_standin_LibInfo_##name

JNIEXPORT jlong NATIVE(create)(JNIEnv *java, jclass library, jint size);
JNIEXPORT void NATIVE(free)(JNIEnv *java, jclass library, jlong handle);
JNIEXPORT void NATIVE(callBack)(JNIEnv *java, jclass library, jobject runnable);
JNIEXPORT jint NATIVE(dropArchivePages)(JNIEnv *java, jclass library, jint result);

static FRAME void *storage_alloc(size_t size)
{
    void *block = malloc(size);

    require(block != NULL);
    return keep(memset(block, 1, size));
}

jlong NATIVE(create)(JNIEnv *java, jclass library, jint size)
{
    return (jlong)keep(storage_alloc((size_t)size));
}

void NATIVE(free)(JNIEnv *java, jclass library, jlong handle)
{
    free((void *)handle);
}

void NATIVE(callBack)(JNIEnv *java, jclass library, jobject runnable)
{
    jmethodID run =
        (*java)->GetMethodID(java, (*java)->GetObjectClass(java, runnable), "run", "()V");

    (*java)->CallVoidMethod(java, runnable, run);
    keep(run);
}

/* As the kernel may when memory is short. Only pages that can't have been written are dropped. */
jint NATIVE(dropArchivePages)(JNIEnv *java, jclass library, jint result)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[1024];

    require(maps != NULL);
    while (fgets(line, sizeof(line), maps)) {
        char *rest;
        unsigned long start = strtoul(line, &rest, 16);
        unsigned long end = strtoul(rest + 1, &rest, 16);

        if (strncmp(rest, " r--p", strlen(" r--p")) == 0 && strstr(rest, ".jsa\n"))
            require(madvise((void *)start, end - start, MADV_DONTNEED) == 0);
    }
    fclose(maps);
    return result;
}
