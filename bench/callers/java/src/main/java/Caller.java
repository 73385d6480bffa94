import callers.Orders;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.Input;
import dev.sluice.SluiceClient;
import dev.sluice.SluiceJob;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Times each way in which a Java service may hold its records. See bench/clients.py. */
final class Caller {
  record Shipping(String city, String zip) {}

  record Line(String sku, @JsonProperty("product_name") String productName, int qty) {}

  record Order(
      long id,
      @JsonProperty("customer_id") long customerId,
      String status,
      double total,
      boolean paid,
      String email,
      @JsonProperty("updated_at") String updatedAt,
      Shipping shipping,
      List<Line> lines,
      String note) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  record Amount(String status, double total) {}

  record Total(String status, double spent) {}

  private static final ObjectMapper MAPPER = new ObjectMapper();

  private final SluiceClient client = SluiceClient.create();
  private final Path folder;
  private final int records;
  private final int runs;
  private final Map<String, String> pipelines;

  private Caller(String[] arguments) {
    folder = Path.of(arguments[0]);
    records = Integer.parseInt(arguments[1]);
    runs = Integer.parseInt(arguments[2]);
    pipelines = Map.of("filter", arguments[3], "total", arguments[4]);
  }

  public static void main(String[] arguments) throws Exception {
    Caller caller = new Caller(arguments);
    caller.fromText(caller.text());
    caller.fromMessages();
    caller.fromObjects(MAPPER.readerFor(Order.class).<Order>readValues(caller.text()).readAll());
    caller.client.close();
  }

  private byte[] text() throws Exception {
    List<String> lines = Files.readAllLines(folder.resolve("orders.ndjson")).subList(0, records);
    return String.join("\n", lines).getBytes(StandardCharsets.UTF_8);
  }

  private static boolean isKept(String status, double total) {
    return status.equals("active") && total > 100;
  }

  private void fromText(byte[] text) throws Exception {
    compare(
        "total",
        "JSON text",
        Input.json(text),
        Total.class,
        () -> {
          Map<String, Double> spent = new HashMap<>();
          MappingIterator<Amount> amounts = MAPPER.readerFor(Amount.class).readValues(text);
          amounts.forEachRemaining(each -> spent.merge(each.status, each.total, Double::sum));
          return spent.entrySet().stream().map(e -> new Total(e.getKey(), e.getValue())).toList();
        });
    compare(
        "filter",
        "JSON text",
        Input.json(text),
        Order.class,
        () -> {
          List<Order> kept = new ArrayList<>();
          MappingIterator<Order> orders = MAPPER.readerFor(Order.class).readValues(text);
          while (orders.hasNextValue()) {
            Order order = orders.nextValue();
            if (isKept(order.status, order.total)) {
              kept.add(order);
            }
          }
          return kept;
        });
  }

  private void fromMessages() throws Exception {
    ByteBuffer file = ByteBuffer.wrap(Files.readAllBytes(folder.resolve("orders.bin")));
    List<byte[]> messages = new ArrayList<>();
    while (messages.size() < records) {
      byte[] message = new byte[file.order(ByteOrder.LITTLE_ENDIAN).getInt()];
      file.get(message);
      messages.add(message);
    }
    Input input = Input.of(messages).withType(Orders.Order.getDescriptor());
    compare(
        "total",
        "serialized messages",
        input,
        Orders.Total.class,
        () -> {
          Map<String, Double> spent = new HashMap<>();
          for (byte[] message : messages) {
            Orders.Order order = Orders.Order.parseFrom(message);
            spent.merge(order.getStatus(), order.getTotal(), Double::sum);
          }
          return spent.entrySet().stream()
              .map(
                  e ->
                      Orders.Total.newBuilder()
                          .setStatus(e.getKey())
                          .setSpent(e.getValue())
                          .build())
              .toList();
        });
    compare(
        "filter",
        "serialized messages",
        input,
        Orders.Order.class,
        () -> {
          List<Orders.Order> kept = new ArrayList<>();
          for (byte[] message : messages) {
            Orders.Order order = Orders.Order.parseFrom(message);
            if (isKept(order.getStatus(), order.getTotal())) {
              kept.add(order);
            }
          }
          return kept;
        });
  }

  private void fromObjects(List<Order> orders) throws Exception {
    compare(
        "filter",
        "objects",
        Input.of(orders),
        Order.class,
        () -> orders.stream().filter(order -> isKept(order.status, order.total)).toList());
  }

  private <T> void compare(
      String work, String form, Input input, Class<T> type, Callable<List<T>> loop)
      throws Exception {
    SluiceJob<T> job = SluiceJob.source(pipelines.get(work)).results(type).build();
    Callable<List<T>> call = () -> client.transform(job, input).records();
    warmUp(loop);
    warmUp(call);
    int expected = loop.call().size();
    double[] plain = new double[runs];
    double[] called = new double[runs];
    for (int i = 0; i < runs; i++) {
      plain[i] = seconds(loop, expected);
      called[i] = seconds(call, expected);
    }
    Arrays.sort(plain);
    Arrays.sort(called);
    System.out.println(work + "\t" + form + "\t" + plain[runs / 2] + "\t" + called[runs / 2]);
  }

  /** Runs until the JIT compiler has had a quiet second, as in a service, or for ten at most. */
  private static void warmUp(Callable<?> work) throws Exception {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    for (int round = 0; round < 10; round++) {
      long millisBefore = compiler.getTotalCompilationTime();
      for (long start = System.nanoTime(); System.nanoTime() - start < 1_000_000_000L; ) {
        work.call();
      }
      if (compiler.getTotalCompilationTime() - millisBefore < 50) {
        return;
      }
    }
  }

  private static double seconds(Callable<? extends List<?>> work, int expected) throws Exception {
    long start = System.nanoTime();
    int results = work.call().size();
    double seconds = (System.nanoTime() - start) / 1e9;
    if (results != expected) {
      throw new AssertionError(results + " results, not " + expected);
    }
    return seconds;
  }
}
