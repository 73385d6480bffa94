package dev.sluice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntConsumer;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CallsTest extends WithServer {
  private static final SluiceJob<?> ENDLESS =
      SluiceJob.source("- filter_js: r => { for (;;); }").build();

  /** Sees each call start and end. */
  private static final class Watcher implements ClientInterceptor {
    final BlockingQueue<Metadata> starts = new LinkedBlockingQueue<>();
    final BlockingQueue<Status.Code> ends = new LinkedBlockingQueue<>();

    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(
        MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
      return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
        @Override
        public void start(Listener<R> listener, Metadata headers) {
          Metadata copy = new Metadata();
          copy.merge(headers);
          super.start(
              new SimpleForwardingClientCallListener<>(listener) {
                @Override
                public void onClose(Status status, Metadata trailers) {
                  ends.add(status.getCode());
                  super.onClose(status, trailers);
                }
              },
              headers);
          starts.add(copy);
        }
      };
    }
  }

  private static Input rows(int count) {
    return Input.of(Collections.nCopies(count, new Row(1)));
  }

  private static Input lazyRows(int count) {
    return Input.of(IntStream.range(0, count).mapToObj(Row::new));
  }

  private static Throwable failureOf(CompletableFuture<?> call) {
    return call.handle((value, failure) -> failure).join();
  }

  @Test
  void errorsAreTypedAlsoInFutures() {
    SluiceJob<?> job = SluiceJob.source("- map: {set: {m: n + 1}}").build();
    RecordException e =
        assertThrows(
            RecordException.class, () -> client.transform(job, Input.json("{\"n\":1} {}")));
    assertEquals(
        List.of("1:map", 2L, Status.Code.INVALID_ARGUMENT),
        List.of(e.step(), e.position(), e.code()));
    for (Input input : List.of(Input.json("{}"), Input.of(Stream.of("{}")))) {
      assertInstanceOf(RecordException.class, failureOf(client.transformAsync(job, input)));
    }
    try (SluiceClient lost =
        builder().address(address + "-").connectTimeout(Duration.ZERO).build()) {
      assertInstanceOf(UnavailableException.class, failureOf(lost.listPipelinesAsync()));
    }
  }

  @Test
  void theSourceStaysOnTheCallersThread() {
    Thread caller = Thread.currentThread();
    Stream<Row> source =
        IntStream.range(0, 100_000)
            .mapToObj(Row::new)
            .peek(r -> assertSame(caller, Thread.currentThread()));
    try (ResultStream<Row> results = client.stream(NONE, Input.of(source))) {
      assertThrows(IllegalStateException.class, results::summary);
      assertEquals(4_999_950_000L, results.stream().mapToLong(Row::n).sum());
      assertEquals(100_000, results.summary().report().getRecordsOut());
      assertThrows(IllegalStateException.class, results::iterator);
    }
  }

  @Test
  void anIteratorOrAStreamServesOneCall() {
    for (Input table :
        List.of(
            Input.of(Stream.of(new Row(1))),
            Input.json(new ByteArrayInputStream("{\"n\":1}".getBytes(StandardCharsets.UTF_8))),
            Input.csv(new ByteArrayInputStream("n\n1\n".getBytes(StandardCharsets.UTF_8))))) {
      SluiceJob<?> job = SluiceJob.source("- join: {table: t, key: n}").table("t", table).build();
      assertEquals(0, client.check(job).getProblemsCount());
      assertEquals(1, client.transform(job, rows(1)).records().size());
      assertThrows(IllegalStateException.class, () -> client.transform(job, rows(1)));
      assertInstanceOf(IllegalStateException.class, failureOf(client.transformAsync(job, rows(1))));
    }
  }

  @Test
  void aWholeStreamEndsWellAndAnyOtherIsCancelled() throws InterruptedException {
    Watcher watcher = new Watcher();
    try (SluiceClient own = builder().intercept(watcher).build()) {
      own.transform(COUNT.toBuilder().header("TraceParent", "mine").build(), lazyRows(3));
      assertEquals(Status.Code.OK, watcher.ends.take());
      Metadata.Key<String> key = Metadata.Key.of("traceparent", Metadata.ASCII_STRING_MARSHALLER);
      assertEquals("mine", watcher.starts.take().get(key));
      own.transformAsync(COUNT, lazyRows(3)).join();
      assertEquals(Status.Code.OK, watcher.ends.take());

      try (ResultStream<Row> results = own.stream(NONE, lazyRows(Integer.MAX_VALUE))) {
        assertEquals(new Row(0), results.iterator().next());
      }
      assertEquals(Status.Code.CANCELLED, watcher.ends.take());

      RuntimeException mine = new IllegalArgumentException("mine");
      Stream<Row> broken =
          Stream.iterate(
              new Row(0),
              row -> {
                if (row.n() == 100_000) {
                  throw mine;
                }
                return new Row(row.n() + 1);
              });
      assertSame(mine, failureOf(own.transformAsync(COUNT, Input.of(broken))));
      assertEquals(Status.Code.CANCELLED, watcher.ends.take());

      for (Input input : List.of(rows(1), lazyRows(1))) {
        watcher.starts.clear();
        CompletableFuture<?> call = own.transformAsync(ENDLESS, input);
        watcher.starts.take();
        call.cancel(true);
        assertEquals(Status.Code.CANCELLED, watcher.ends.take());
      }
    }
  }

  @Test
  void anInterruptOrTheContextCancels() {
    for (Input input : List.of(rows(1), lazyRows(1))) {
      Thread.currentThread().interrupt();
      SluiceException e =
          assertThrows(SluiceException.class, () -> client.transform(ENDLESS, input));
      assertTrue(Thread.interrupted());
      assertEquals(Status.Code.CANCELLED, e.code());
    }
    for (Input input : List.of(rows(1), lazyRows(1))) {
      Context.CancellableContext context = Context.current().withCancellation();
      List<CompletableFuture<?>> calls = new ArrayList<>();
      context.run(() -> calls.add(client.transformAsync(ENDLESS, input)));
      context.close();
      assertEquals(Status.Code.CANCELLED, ((SluiceException) failureOf(calls.get(0))).code());
    }
  }

  @Test
  void oneThreadServesManyCallsAtOnce() {
    ExecutorService executor = Executors.newSingleThreadExecutor();
    try (SluiceClient own = builder().executor(executor).build()) {
      CompletableFuture<?> stuck = own.transformAsync(ENDLESS, lazyRows(1));
      List<CompletableFuture<Result<Row>>> calls =
          IntStream.range(0, 50).mapToObj(n -> own.transformAsync(COUNT, lazyRows(n))).toList();
      for (int n = 0; n < calls.size(); n++) {
        assertEquals(List.of(new Row(n)), calls.get(n).join().records());
      }
      assertTrue(stuck.cancel(true));

      executor.shutdown();
      for (Input input : List.of(rows(1), lazyRows(1))) {
        assertInstanceOf(
            RejectedExecutionException.class, failureOf(own.transformAsync(COUNT, input)));
      }
    }
  }

  @Test
  void aBlockingCallNeedsNoExecutor() {
    SluiceClient.Builder absent = builder().address(address + "-").connectTimeout(Duration.ZERO);
    try (SluiceClient own = absent.executor(work -> {}).build()) {
      assertThrows(UnavailableException.class, () -> own.transform(COUNT, rows(1)));
    }
  }

  @Test
  void aSessionKeepsItsOrderAndItsTables() {
    SluiceJob<Row> job =
        SluiceJob.source(
                "[lookup: {table: t, key: n, value: v, into: n}, aggregate: {totals: {n: sum(n)}}]")
            .table("t", Input.of(Stream.of("{\"n\":1,\"v\":10}")))
            .results(Row.class)
            .build();
    Session<Row> session = client.open(job);
    List<CompletableFuture<Result<Row>>> calls =
        IntStream.rangeClosed(1, 20)
            .mapToObj(n -> session.transformAsync(rows(n), "" + n))
            .toList();
    Map<String, Input> tables = Map.of("t", Input.json("{\"n\":1,\"v\":7}"));
    assertEquals(List.of(new Row(7)), session.transform(rows(1), "", tables).records());
    for (int n = 1; n <= 20; n++) {
      assertEquals(List.of(new Row(10 * n)), calls.get(n - 1).join().records());
      assertEquals("" + n, calls.get(n - 1).join().report().getId());
    }
    session.close();
    assertThrows(UnavailableException.class, () -> session.transform(rows(1)));
  }

  @Test
  void aTimeoutOrACancelClosesASessionForThoseWaiting() {
    try (Session<?> session =
        client.open(ENDLESS.toBuilder().timeout(Duration.ofMillis(200)).build())) {
      CompletableFuture<?> first = session.transformAsync(rows(1));
      assertThrows(UnavailableException.class, () -> session.transform(rows(0)));
      assertInstanceOf(DeadlineException.class, failureOf(first));
    }
    try (Session<?> session = client.open(ENDLESS)) {
      CompletableFuture<?> first = session.transformAsync(rows(1));
      CompletableFuture<?> second = session.transformAsync(rows(0));
      first.cancel(true);
      assertInstanceOf(UnavailableException.class, failureOf(second));
    }
  }

  @Test
  void theCallersChannelStaysOpen() {
    String target = "unix://" + folder.resolve("a socket").toUri().getRawPath();
    ManagedChannel channel =
        Grpc.newChannelBuilder(target, InsecureChannelCredentials.create())
            .overrideAuthority("localhost")
            .build();
    try (SluiceClient own =
        SluiceClient.builder().channel(channel).connectTimeout(Duration.ofMinutes(1)).build()) {
      assertEquals(List.of("t"), own.check(SluiceJob.source("- stack: t").build()).getTablesList());
    }
    assertFalse(channel.isShutdown());
    assertThrows(IllegalStateException.class, () -> builder().channel(channel).build());
    channel.shutdownNow();
    assertRefused("printable", () -> builder().token("se\ncret"));
  }

  @Test
  void theOldestOfAThousandWarningsIsForgotten() {
    List<String> lines = new ArrayList<>();
    Logger logger = Logger.getLogger("dev.sluice");
    logger.setFilter(line -> !lines.add(line.getMessage()));
    IntConsumer warn =
        n ->
            client.transform(
                SluiceJob.source("- map: {remove: key" + n + "}").build(),
                Input.of(List.of(Map.of("Key" + n, "hunter2"))));
    IntStream.concat(IntStream.rangeClosed(0, 1000), IntStream.of(1000, 1, 0)).forEach(warn);
    logger.setFilter(null);
    assertEquals(1002, lines.size());
    assertTrue(lines.get(1001).matches("step 1:map: .*`key0`.*"), lines.get(1001));
    assertFalse(lines.toString().contains("Key") || lines.toString().contains("hunter2"));
  }
}
