package org.apache.standin;

/** The native methods of the stand-in for MXNet. */
public final class LibInfo {
    static {
        System.loadLibrary("ndarray_stand_in");
    }

    public static native long create(int size);

    public static native void free(long handle);

    public static native void callBack(Runnable runnable);

    /** Returns its argument. */
    public static native int dropArchivePages(int result);
}
