/* A stand-in for MXNet's JNI library: each handle owns a block of native memory. */
#include "tests/workloads/workload.h"

#include <jni.h>

#define NATIVE(name) JNICALL Java_org_apache_standin_LibInfo_##name

JNIEXPORT jlong NATIVE(create)(JNIEnv *java, jclass library, jint size);
JNIEXPORT void NATIVE(free)(JNIEnv *java, jclass library, jlong handle);
JNIEXPORT void NATIVE(callBack)(JNIEnv *java, jclass library, jobject runnable);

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
