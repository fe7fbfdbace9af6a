import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;

/** Fills some of the Java heap, and tells the JVM's own account of its memory. */
public class Figures {
    static final byte[][] kept = new byte[500][];

    static long committed(String prefix) {
        long bytes = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            bytes += pool.getName().startsWith(prefix) ? pool.getUsage().getCommitted() : 0;
        }
        return bytes;
    }

    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            count += collector.getCollectionCount();
        }
        return count;
    }

    public static void main(String[] arguments) {
        Protocol.checkpoint("ready");
        for (int i = 0; i < kept.length; i++) {
            kept[i] = new byte[100_000];
        }
        Protocol.tell("loaded", committed("") + collections());
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        Protocol.tell("heap_used_bytes", heap.getUsed());
        Protocol.tell("heap_committed_bytes", heap.getCommitted());
        Protocol.tell("code_cache_bytes", committed("Code"));
        Protocol.tell("metaspace_bytes", committed("Metaspace"));
        Protocol.tell("collections", collections());
        Protocol.checkpoint("done");
    }
}
