import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.sluice.Input;
import dev.sluice.RecordType;
import dev.sluice.Result;
import dev.sluice.ResultStream;
import dev.sluice.SendOptions;
import dev.sluice.Session;
import dev.sluice.SluiceClient;
import dev.sluice.SluiceException;
import dev.sluice.SluiceJob;
import dev.sluice.Summary;
import dev.sluice.v1.CheckResponse;
import dev.sluice.v1.FileFormat;
import dev.sluice.v1.FileReport;
import dev.sluice.v1.PipelineSummary;
import dev.sluice.v1.Problem;
import dev.sluice.v1.Report;
import dev.sluice.v1.StepReport;
import dev.sluice.v1.Warning;
import io.grpc.TlsChannelCredentials;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import shop.v1.Shop;

/** The Java client's driver. See drivers.py. With the argument `async`, it uses futures. */
final class Driver {
  record Part(String source, String input) {}

  record Request(
      String call,
      String pipeline,
      String name,
      String params,
      String input,
      List<Part> parts,
      Map<String, String> tables,
      List<String> sources,
      @JsonProperty("table_sources") Map<String, List<String>> tableSources,
      String form,
      String format,
      Map<String, String> files,
      @JsonProperty("files_format") String filesFormat,
      String results,
      String id,
      boolean save,
      String clock,
      List<String> idle,
      String state,
      @JsonProperty("timeout_ms") long timeoutMs) {}

  private static final class SourceException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  private static final ObjectMapper MAPPER =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
  private static final TypeReference<Map<String, Object>> OBJECT = new TypeReference<>() {};
  private static final PrintStream OUT =
      new PrintStream(
          new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16),
          false,
          UTF_8);

  private final SluiceClient client;
  private final boolean isAsync;
  private Session<?> session;

  private Driver(SluiceClient client, boolean isAsync) {
    this.client = client;
    this.isAsync = isAsync;
  }

  public static void main(String[] arguments) throws IOException {
    Map<String, String> variables = System.getenv();
    SluiceClient.Builder builder =
        SluiceClient.builder()
            .connectTimeout(Duration.ofMillis(Long.parseLong(variables.get("CONNECT_MS"))));
    if (variables.containsKey("TOKEN")) {
      builder.token(variables.get("TOKEN"));
    }
    if (variables.containsKey("TLS_CA")) {
      builder.credentials(
          TlsChannelCredentials.newBuilder()
              .trustManager(new File(variables.get("TLS_CA")))
              .keyManager(new File(variables.get("TLS_CERT")), new File(variables.get("TLS_KEY")))
              .build());
    }
    try (SluiceClient client = builder.build()) {
      Driver driver = new Driver(client, arguments.length > 0);
      BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line; (line = requests.readLine()) != null; ) {
        Map<String, ?> closing;
        try {
          closing = driver.call(MAPPER.readValue(line, Request.class));
        } catch (SluiceException | SourceException | CompletionException e) {
          closing = failure(e instanceof CompletionException ? e.getCause() : e);
        }
        OUT.println(MAPPER.writeValueAsString(closing));
        OUT.flush();
      }
    }
  }

  private Map<String, ?> call(Request request) throws IOException {
    switch (request.call) {
      case "open":
        byte[] state = request.state.isEmpty() ? null : Files.readAllBytes(Path.of(request.state));
        session = client.open(job(request), state);
        return Map.of();
      case "send":
        return show(send(request));
      case "flush":
        return show(
            isAsync
                ? session.transformAsync(main(request), request.id, tables(request)).join()
                : session.transform(main(request), request.id, tables(request)));
      case "check":
        CheckResponse plan =
            isAsync ? client.checkAsync(job(request)).join() : client.check(job(request));
        return Map.of(
            "problems", plan.getProblemsList().stream().map(Problem::getMessage).toList(),
            "tables", plan.getTablesList());
      case "list":
        var listed = isAsync ? client.listPipelinesAsync().join() : client.listPipelines();
        return Map.of(
            "pipelines", listed.getPipelinesList().stream().map(PipelineSummary::getName).toList());
      case "stream":
        return show(stream(job(request), main(request)));
      default:
        return show(transform(job(request), main(request), request.results.matches("json|csv")));
    }
  }

  private Summary send(Request request) throws IOException {
    SendOptions options = SendOptions.defaults().withId(request.id).withIdle(request.idle);
    for (var table : tables(request).entrySet()) {
      options = options.withTable(table.getKey(), table.getValue());
    }
    if (!request.save) {
      options = options.withoutSaving();
    }
    if (!request.clock.isEmpty()) {
      options = options.withClock(Instant.parse(request.clock));
    }
    Summary summary =
        isAsync
            ? session.sendAsync(main(request), options).join()
            : session.send(main(request), options);
    if (!request.state.isEmpty()) {
      Files.write(Path.of(request.state), summary.state());
    }
    return summary;
  }

  private Summary transform(SluiceJob<?> job, Input input, boolean asText) throws IOException {
    if (isAsync) {
      return client.transformAsync(job, input).join();
    }
    if (!asText) {
      return client.transform(job, input);
    }
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    Summary summary = client.transformTo(job, input, text);
    text.toString(UTF_8).lines().forEach(line -> OUT.println("\t" + line));
    return summary;
  }

  private Summary stream(SluiceJob<?> job, Input input) {
    if (isAsync) {
      return client.streamAsync(job, input, record -> show("", record)).join();
    }
    try (ResultStream<?> results = client.stream(job, input)) {
      results.forEach(record -> show("", record));
      return results.summary();
    }
  }

  private static SluiceJob<?> job(Request request) throws IOException {
    var job =
        request.pipeline.isEmpty()
            ? SluiceJob.named(request.name)
            : SluiceJob.source(request.pipeline);
    job.params(MAPPER.readValue(request.params, OBJECT));
    tables(request).forEach(job::table);
    job.sources(request.sources);
    request.tableSources.forEach(job::tableSources);
    if (request.filesFormat.isEmpty()) {
      request.files.forEach(job::serverOutput);
    } else {
      request.files.forEach(
          (name, path) -> job.serverOutput(name, path, format(request.filesFormat)));
    }
    if (request.timeoutMs > 0) {
      job.timeout(Duration.ofMillis(request.timeoutMs));
    }
    return switch (request.results) {
      case "json" -> job.results(ByteString.class).build();
      case "csv" -> job.results(RecordType.csv()).build();
      case "messages" -> job.results(Shop.Invoice.class).build();
      default -> job.results(RecordType.maps()).build();
    };
  }

  private static FileFormat format(String name) {
    return FileFormat.valueOf("FILE_FORMAT_" + name.toUpperCase(Locale.ROOT));
  }

  private static Input main(Request request) throws IOException {
    Message order = Shop.Order.getDefaultInstance();
    if (request.parts == null) {
      return input(request, request.input, order);
    }
    List<Input> parts = new ArrayList<>();
    for (Part part : request.parts) {
      parts.add(input(request, part.input, order).withSource(part.source));
    }
    return Input.concat(parts);
  }

  private static Map<String, Input> tables(Request request) throws IOException {
    Map<String, Input> tables = new HashMap<>();
    for (var table : request.tables.entrySet()) {
      tables.put(
          table.getKey(), input(request, table.getValue(), Shop.Customer.getDefaultInstance()));
    }
    return tables;
  }

  private static Input input(Request request, String file, Message prototype) throws IOException {
    if (request.form.equals("server")) {
      Input input =
          request.format.isEmpty()
              ? Input.serverFile(file)
              : Input.serverFile(file, format(request.format));
      return request.format.equals("messages")
          ? input.withType(prototype.getDescriptorForType())
          : input;
    }
    Path path = Path.of(file);
    boolean isLazy = request.call.equals("stream");
    if (request.form.equals("text")) {
      return isLazy ? Input.json(path) : Input.json(Files.readAllBytes(path));
    }
    if (request.form.equals("csv")) {
      return isLazy ? Input.csv(path) : Input.csv(Files.readAllBytes(path));
    }
    Stream<Object> records =
        Files.newBufferedReader(path).lines().map(line -> parse(line, request.form, prototype));
    Input input = isLazy ? Input.of(records) : Input.of(records.toList());
    return request.form.equals("serialized")
        ? input.withType(prototype.getDescriptorForType())
        : input;
  }

  private static Object parse(String line, String form, Message prototype) {
    if (line.equals("fail")) {
      throw new SourceException();
    }
    try {
      return switch (form) {
        case "documents" -> line.getBytes(UTF_8);
        case "objects" -> MAPPER.readValue(line, OBJECT);
        case "messages" -> prototype.getParserForType().parseFrom(Base64.getDecoder().decode(line));
        default -> Base64.getDecoder().decode(line);
      };
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void show(String output, Object record) {
    try {
      if (record instanceof ByteString text) {
        text.toStringUtf8().lines().forEach(line -> OUT.println(output + "\t" + line));
        return;
      }
      OUT.write((output + "\t").getBytes(UTF_8));
      if (record instanceof Message message) {
        OUT.write(Base64.getEncoder().encode(message.toByteArray()));
      } else {
        OUT.write(MAPPER.writeValueAsBytes(record));
      }
      OUT.write('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<String, ?> show(Summary summary) {
    if (summary instanceof Result<?> result) {
      result.records().forEach(record -> show("", record));
    }
    for (String name : summary.outputNames()) {
      summary.output(name, ByteString.class).forEach(record -> show(name, record));
    }
    Report report = summary.report();
    return Map.of(
        "id", report.getId(),
        "records_in", report.getRecordsIn(),
        "records_out", report.getRecordsOut(),
        "clocks", report.getStepsList().stream().map(StepReport::getClock).toList(),
        "waits_for", report.getStepsList().stream().map(StepReport::getWaitsFor).toList(),
        "files",
            report.getFilesList().stream()
                .collect(Collectors.toMap(FileReport::getPath, FileReport::getBytes)),
        "warnings", report.getWarningsList().stream().map(Warning::getMessage).toList());
  }

  private static Map<String, ?> failure(Throwable failure) {
    if (failure instanceof SourceException) {
      return Map.of("error", "source");
    }
    if (!(failure instanceof SluiceException e)) {
      throw new AssertionError(failure);
    }
    String kind = e.getClass().getSimpleName().replace("Exception", "").replace("Sluice", "Other");
    return Map.of(
        "error", kind.replaceAll("\\B([A-Z])", "_$1").toLowerCase(Locale.ROOT),
        "code", e.code(),
        "message", e.getMessage(),
        "step", e.step(),
        "position", e.position(),
        "line", e.line(),
        "column", e.column(),
        "logs", e.logs().stream().map(line -> line.getText()).toList());
  }
}
