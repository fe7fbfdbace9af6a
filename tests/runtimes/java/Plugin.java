import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/** A class that is loaded again and again, each time with another name for its method. */
public class Plugin implements Consumer<Runnable> {
    @Override
    public void accept(Runnable work) {
        stepNNNNNN(work);
    }

    void stepNNNNNN(Runnable work) {
        work.run();
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass("Plugin", bytes, 0, bytes.length);
        }
    }

    @SuppressWarnings("unchecked")
    static Consumer<Runnable> load(int number) throws Exception {
        try (InputStream file = Plugin.class.getResourceAsStream("Plugin.class")) {
            String bytes = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1)
                    .replace("step" + "N".repeat(6), String.format("step%06d", number));
            Class<?> copy = new Loader().define(bytes.getBytes(StandardCharsets.ISO_8859_1));
            return (Consumer<Runnable>) copy.getConstructor().newInstance();
        }
    }
}
