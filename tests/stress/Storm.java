import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.Deflater;

/** Threads that use the native heap, for as long as the test asks whether they do. */
public class Storm {
    static final AtomicLong rounds = new AtomicLong();

    static void churn() {
        while (true) {
            Deflater deflater = new Deflater();
            deflater.setInput(new byte[5000]);
            deflater.finish();
            if (deflater.deflate(ByteBuffer.allocateDirect(1000)) == 0)
                Runtime.getRuntime().halt(1);
            deflater.end();
            if (rounds.incrementAndGet() % 5000 == 0)
                System.gc();
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready 0");
        System.in.read();
        for (int i = 0; i < 4; i++)
            new Thread(Storm::churn).start();
        System.out.println("storming 0");
        while (System.in.read() == '\n') {
            for (long before = rounds.get(); rounds.get() == before;)
                Thread.sleep(1);
            System.out.println("alive 0");
        }
        System.out.println("done 0");
        System.in.read();
        Runtime.getRuntime().halt(0);
    }
}
