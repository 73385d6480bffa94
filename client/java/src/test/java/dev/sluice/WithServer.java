package dev.sluice;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Starts the server program that $SLUICE names. What all clients share is in tests/clients. */
@Timeout(120)
abstract class WithServer {
  record Row(int n) {}

  static final SluiceJob<Row> NONE = SluiceJob.source("- none").results(Row.class).build();
  static final SluiceJob<Row> COUNT =
      SluiceJob.source("- aggregate: {totals: {n: count()}}").results(Row.class).build();

  @TempDir static Path folder;
  static String address;
  static SluiceClient client;
  private static Process server;

  @BeforeAll
  static void start() throws IOException {
    String program = Objects.requireNonNull(System.getenv("SLUICE"), "set SLUICE to the server");
    address = "unix:" + folder.resolve("a socket");
    server =
        new ProcessBuilder(program, "serve", "--listen", address, "--max-record", "4MiB")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    client = builder().build();
  }

  @AfterAll
  static void stop() throws InterruptedException {
    client.close();
    server.destroyForcibly().waitFor();
  }

  static SluiceClient.Builder builder() {
    return SluiceClient.builder().address(address).connectTimeout(Duration.ofMinutes(1));
  }

  static void assertRefused(String fragment, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(fragment), message);
  }
}
