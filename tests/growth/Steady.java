import java.util.HashMap;
import java.util.Map;

/** A bounded map that turns over, while the JVM touches ever more of its young generation. */
public class Steady {
    public static void main(String[] arguments) throws Exception {
        Map<Integer, String> recent = new HashMap<>();

        System.out.println("ready " + ProcessHandle.current().pid());
        System.in.read();
        for (int request = 0; ; request++) {
            recent.put(request % 5000, String.valueOf(request).repeat(200));
            if (request % 40 == 0) {
                Thread.sleep(20);
            }
        }
    }
}
