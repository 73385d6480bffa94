import dev.sluice.Input;
import dev.sluice.SluiceClient;
import dev.sluice.SluiceException;
import dev.sluice.SluiceJob;
import java.io.IOException;
import java.util.Map;

/** See test_replicas.py. */
final class KeepCalling {
  private static final SluiceJob<Map<String, Object>> COUNT =
      SluiceJob.source("- aggregate: {totals: {n: count()}}").build();
  private static volatile boolean isStopped;

  public static void main(String[] arguments) throws IOException {
    SluiceClient client = SluiceClient.create();
    for (int i = 0; i < 16; i++) {
      new Thread(() -> keepCalling(client)).start();
    }
    System.in.readAllBytes();
    isStopped = true;
  }

  private static void keepCalling(SluiceClient client) {
    while (!isStopped) {
      try {
        System.out.println(client.transform(COUNT, Input.json("{} {}")).records().get(0).get("n"));
      } catch (SluiceException e) {
        System.out.println(e);
      }
    }
  }
}
