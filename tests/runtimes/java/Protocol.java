import java.io.IOException;
import java.io.UncheckedIOException;

/** The workloads' side of workload.h's protocol, in Java. */
public final class Protocol {
    public static void tell(String word, long number) {
        System.out.println(word + " " + number);
    }

    public static void checkpoint(String word) {
        tell(word, ProcessHandle.current().pid());
        try {
            if (System.in.read() < 0) {
                System.exit(0);
            }
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }
}
