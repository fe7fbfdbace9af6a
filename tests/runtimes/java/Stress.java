import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import javax.tools.ToolProvider;
import org.apache.standin.LibInfo;

/**
 * Keeps the JIT compilers and the collector busy, and one block for each class that it makes hot and
 * drops. Usage: Stress SECONDS FOLDER.
 */
public class Stress {
    static final int ROUNDS = 20_000;
    static volatile byte[] garbage;
    static int round;

    static void work() {
        garbage = new byte[2000];
        if (++round % 1000 == 0) {
            LibInfo.free(LibInfo.create(64));
        }
    }

    static void keep() {
        LibInfo.create(333); // mark: stress
    }

    /** The Java compiler is a large program with deep stacks. */
    static void compileUntil(long end, Path folder) {
        try {
            Path source = Files.writeString(folder.resolve("Sample.java"),
                    "class Sample { long f() { return java.util.List.of(1).stream().count(); } }");
            while (System.nanoTime() < end) {
                if (ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()) != 0) {
                    System.exit(1);
                }
            }
        } catch (java.io.IOException cause) {
            System.exit(1);
        }
    }

    public static void main(String[] arguments) throws Exception {
        LibInfo.free(0);
        Protocol.checkpoint("ready");
        long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000;
        Thread compiler = new Thread(() -> compileUntil(end, Path.of(arguments[1])));
        int classes = 0;

        compiler.start();
        while (System.nanoTime() < end) {
            Consumer<Runnable> plugin = Plugin.load(classes++);
            for (int i = 0; i < ROUNDS; i++) {
                plugin.accept(Stress::work);
            }
            plugin.accept(Stress::keep);
            if (classes % 20 == 0) {
                System.gc();
            }
            Thread.sleep(50);
        }
        compiler.join();
        Protocol.tell("classes", classes);
        Protocol.checkpoint("done");
    }
}
