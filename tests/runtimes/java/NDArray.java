package org.apache.standin;

import java.lang.ref.Cleaner;

/** A stand-in for MXNet's NDArray: a small object that owns a large native block. */
public final class NDArray implements AutoCloseable {
    private static final Cleaner CLEANER = Cleaner.create();

    private final int size;
    private final long handle;

    public NDArray(int size) {
        this.size = size;
        handle = LibInfo.create(size);
    }

    /** As in MXNet, this looks like a read, but makes an array that must be disposed of. */
    public NDArray at(int index) {
        return new NDArray(size);
    }

    /** Has a phantom reference free it, once a collection finds it unreachable. */
    public NDArray freedByCollector() {
        long owned = handle;
        CLEANER.register(this, () -> LibInfo.free(owned));
        return this;
    }

    @Override
    public void close() {
        LibInfo.free(handle);
    }
}
