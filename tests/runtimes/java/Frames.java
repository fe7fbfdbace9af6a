import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.standin.LibInfo;

/**
 * Keeps blocks by many call paths, and writes down each path as the JVM itself tells it.
 *
 * <p>Usage: Frames TRUTH_FILE. Each line of the file has a size, a count and a stack.
 */
public class Frames {
    static final int HOT = 30_000;
    static final List<String> truth = new ArrayList<>();
    static final List<ByteBuffer> buffers = new ArrayList<>();

    /** A path is written down in the last of its rounds. */
    static int note(int size, int round, int rounds) {
        if (round == rounds - 1) {
            StringBuilder line = new StringBuilder().append(size).append(' ').append(rounds);
            StackTraceElement[] frames = new Throwable().getStackTrace();
            for (int i = 1; i < frames.length; i++) {
                line.append(' ').append(frames[i].getClassName()).append('.');
                line.append(frames[i].getMethodName()).append(',').append(frames[i].getFileName());
                line.append(',').append(frames[i].getLineNumber());
            }
            truth.add(line.toString());
        }
        return size;
    }

    static void keep(int size, int round, int rounds) {
        LibInfo.create(note(size, round, rounds));
    }

    static void inner(int round) {
        keep(101, round, HOT);
        keep(102, round, HOT);
    }

    static void outer(int round) {
        inner(round);
    }

    /** Goes from the interpreter through both compilers, which inline, and replace the loop. */
    static void hot() {
        for (int round = 0; round < HOT; round++) {
            outer(round);
        }
    }

    static class Shape {
        int sides() {
            return 0;
        }
    }

    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    static int measure(Shape shape, Runnable hook) {
        LibInfo.callBack(hook);
        return shape.sides();
    }

    /** Loading Square invalidates measure() while it is on the stack. */
    static void deoptimized() {
        Shape shape = new Shape();
        Runnable idle = () -> {};
        for (int round = 0; round < HOT; round++) {
            measure(shape, idle);
        }
        measure(shape, () -> {
            try {
                Class.forName("Frames$Square");
            } catch (ClassNotFoundException cause) {
                throw new AssertionError(cause);
            }
            keep(103, 0, 1);
        });
    }

    static synchronized void recurse(int depth, long a, long b, long c, long d, long e, long f) {
        if (depth > 0) {
            recurse(depth - 1, b, c, d, e, f, a);
        } else if (a < 0) {
            keep(104, 0, 1);
        }
    }

    /** Arguments on the stack shift frames where compiled and interpreted code meet. */
    static void withManyArguments() {
        for (int round = 0; round < 2000; round++) {
            recurse(12, 1, 2, 3, 4, 5, 6);
        }
        recurse(12, -1, 2, 3, 4, 5, 6);
    }

    static class Batch {
        static {
            keep(105, 0, 1);
        }

        Batch() {
            größe();
        }

        void größe() {
            keep(106, 0, 1);
        }
    }

    /** Its frames come from the JVM's archive of classes, whose pages need not be resident. */
    static void throughTheLibrary() {
        IntStream.range(0, 1).boxed().sorted().flatMap(i -> List.of(i).stream()).distinct()
                .forEach(i -> LibInfo.create(LibInfo.dropArchivePages(note(107, 0, 1))));
    }

    /** Each class is unloaded before the next takes its place. */
    static void reloaded() throws Exception {
        for (int number = 0; number < 12; number++) {
            int size = 200 + number;
            Plugin.load(number).accept(() -> keep(size, 0, 1));
            System.gc();
        }
    }

    static void direct() {
        for (int round = 0; round < HOT; round++) {
            buffers.add(ByteBuffer.allocateDirect(note(112, round, HOT)));
        }
    }

    public static void main(String[] arguments) throws Exception {
        LibInfo.free(0);
        Protocol.checkpoint("ready");
        hot();
        deoptimized();
        withManyArguments();
        new Batch();
        throughTheLibrary();
        reloaded();
        direct();
        Thread thread = new Thread(() -> keep(108, 0, 1));
        thread.start();
        thread.join();
        Files.write(Path.of(arguments[0]), truth);
        Protocol.checkpoint("done");
    }
}
