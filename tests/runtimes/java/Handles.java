import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.standin.NDArray;

/**
 * Makes native memory at a steady pace, and treats it as its argument says. It goes on until the
 * test has seen enough and says so.
 */
public class Handles {
    static final int SIZE = 50_000;
    static final int STEPS_BETWEEN_COLLECTIONS = 200;
    static final List<Object> kept = new ArrayList<>();
    static final NDArray batch = new NDArray(SIZE);
    static ByteBuffer scratch;

    static void step(String scenario, int step) {
        switch (scenario) {
            case "undisposed":
                batch.at(step); // mark: undisposed
                break;
            case "phantom":
                batch.at(step).freedByCollector(); // mark: phantom
                break;
            case "scoped":
                try (NDArray row = batch.at(step)) {
                    row.hashCode();
                }
                break;
            case "buffers-kept":
                kept.add(ByteBuffer.allocateDirect(SIZE)); // mark: buffers-kept
                break;
            case "buffers-dropped":
                ByteBuffer.allocateDirect(SIZE); // mark: buffers-dropped
                break;
            case "buffer-reused":
                scratch = scratch == null ? ByteBuffer.allocateDirect(SIZE) : scratch;
                scratch.put(step % SIZE, (byte) 1);
                break;
            default:
                throw new IllegalArgumentException(scenario);
        }
    }

    public static void main(String[] arguments) throws Exception {
        String scenario = arguments[0];
        boolean collects = scenario.equals("phantom") || scenario.equals("buffers-dropped");
        Protocol.checkpoint("ready");
        for (int step = 1; System.in.available() == 0; step++) {
            step(scenario, step);
            if (collects && step % STEPS_BETWEEN_COLLECTIONS == 0) {
                System.gc();
            }
            Thread.sleep(10);
        }
    }
}
