package dev.sluice;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.protobuf.ByteString;
import dev.sluice.v1.FilterStep;
import dev.sluice.v1.Pipeline;
import dev.sluice.v1.Step;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Month;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JsonTest extends WithServer {
  record Order(
      long id, BigInteger big, BigDecimal price, OffsetDateTime at, Optional<String> note) {}

  record Price(BigDecimal unitPrice) {}

  enum Size {
    SMALL,
    MEDIUM,
    LARGE
  }

  enum Code {
    FOUND;

    @JsonValue
    int number() {
      return 200;
    }
  }

  static final class Scalars {
    public Date date;
    public Calendar calendar;
    public Timestamp stamp;
    public LocalDate day;
    public Instant instant;
    public List<Date> dates;
    public Size size;
    public Month month;
    public DayOfWeek weekday;
    public Code code;
    public byte small;
    public Byte boxed;
    public byte[] bytes;
    public short medium;
    public float single;
    public double[] doubles;
    public boolean flag;
    public char letter;

    @JsonFormat(shape = JsonFormat.Shape.NUMBER)
    public Date millis;

    @JsonFormat(pattern = "yyyyMMdd")
    public Date compact;
  }

  /** As an application's own may be, with Jackson's defaults. */
  private static ObjectMapper plainMapper() {
    return new ObjectMapper() {}.registerModule(new JavaTimeModule());
  }

  private static Scalars scalars(SluiceClient client, String fields) {
    SluiceJob<Scalars> job = NONE.toBuilder().results(Scalars.class).build();
    return client
        .transform(job, Input.json("{" + fields.replace('\'', '"') + "}"))
        .records()
        .get(0);
  }

  private static <T> List<T> echo(Input input, Class<T> type) {
    return client.transform(NONE.toBuilder().results(type).build(), input).records();
  }

  @Test
  void valuesSurvive() {
    Order order =
        new Order(
            Long.MAX_VALUE,
            BigInteger.TWO.pow(80),
            new BigDecimal("19.90"),
            OffsetDateTime.parse("2026-03-01T10:00:00+02:00"),
            Optional.of("é\n😀"));
    Input input = Input.of(List.of(order));
    assertEquals(List.of(order), echo(input, Order.class));
    assertEquals(order.price(), echo(input, JsonNode.class).get(0).get("price").decimalValue());
    assertEquals(
        Map.of(
            "id", order.id(),
            "big", order.big(),
            "price", order.price(),
            "at", "2026-03-01T10:00:00+02:00",
            "note", "é\n😀"),
        client.transform(SluiceJob.source("- none").build(), input).records().get(0));
  }

  @Test
  void aNumberMayHaveThousandsOfDigits() {
    List<Price> prices = List.of(new Price(new BigDecimal("1." + "1".repeat(5000))));
    assertEquals(prices, echo(Input.of(prices), Price.class));
  }

  @Test
  void theCallersMapperStaysExact() {
    ObjectMapper mapper =
        new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    try (SluiceClient own = builder().objectMapper(mapper).build()) {
      Input input = Input.of(List.of(new Price(new BigDecimal("19.90"))));
      assertEquals(
          List.of(Map.of("unit_price", new BigDecimal("19.90"))),
          own.transform(SluiceJob.source("- none").build(), input).records());
    }
  }

  @Test
  void aRejectIsWholeUnderAnyNamingRule() {
    ObjectMapper mapper =
        new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.UPPER_CAMEL_CASE);
    SluiceJob<?> job =
        SluiceJob.source("{on_error: reject, steps: [validate: {large: n > 9}]}").build();
    try (SluiceClient own = builder().objectMapper(mapper).build()) {
      List<Reject> rejects = own.transform(job, Input.of(List.of("{\"n\":2}", "{"))).rejects();
      assertEquals(Map.of("n", 2), rejects.get(0).record());
      assertEquals(
          List.of(List.of("large"), List.of()), rejects.stream().map(Reject::reasons).toList());
    }
  }

  @Test
  void whatDoesNotFitIsRefusedWithItsPlace() {
    for (Object wrong : List.of(Double.NaN, Float.POSITIVE_INFINITY, new double[] {Double.NaN})) {
      Input input = Input.of(List.of(Map.of(), Map.of("v", wrong)));
      assertRefused("in record 2 of the input", () -> client.transform(NONE, input));
    }
    SluiceJob<Row> withNan = NONE.toBuilder().param("p", Double.NaN).build();
    assertRefused("in the parameters: NaN", () -> client.check(withNan));
    assertRefused("surrogate", () -> Input.json("{\"s\": \"\ud800\"}"));

    for (String wrong : List.of("{\"n\": 1.5}", "{\"n\": null}", "{}", "{\"n\": 2147483648}")) {
      Input input = Input.json("{\"n\":1}".repeat(200_000) + wrong);
      assertRefused("in record 200001 of the results", () -> client.transform(NONE, input));
    }
  }

  @Test
  void noValueIsReadAsAnother() {
    List<String> wrong =
        List.of(
            "'date': 1772323200",
            "'date': '1772323200'",
            "'date': '2026-02-30'",
            "'dates': [1772323200]",
            "'calendar': 1772323200",
            "'stamp': 1772323200",
            "'compact': 20260301",
            "'day': 20260301",
            "'day': '2026-03-01T23:30:00Z'",
            "'size': 2",
            "'size': '2'",
            "'month': 2",
            "'weekday': 2",
            "'small': 200",
            "'small': '200'",
            "'small': null",
            "'boxed': 128",
            "'bytes': [1, 255]",
            "'bytes': [null]",
            "'medium': 40000",
            "'single': 1e39",
            "'doubles': [1e309]",
            "'flag': 2",
            "'letter': 7");
    try (SluiceClient own = builder().objectMapper(plainMapper()).build()) {
      for (SluiceClient each : List.of(client, own)) {
        assertAll(
            wrong.stream()
                .map(
                    field ->
                        () ->
                            assertRefused(
                                field.split("'")[1] + "\"]", () -> scalars(each, field))));
      }
    }
    record Level(byte n) {}
    assertRefused("in record 1 of the results", () -> echo(Input.json("{}"), Level.class));
  }

  @Test
  void whatFitsIsRead() {
    Scalars read =
        scalars(
            client,
            """
            'date': '2026-03-01T00:00:00Z', 'millis': 1772323200000, 'compact': '20260301',
            'instant': 1772323200, 'day': '2026-03-01T00:00:00Z', 'size': 'LARGE', 'code': 200,
            'small': -128, 'boxed': 127, 'bytes': [-1, 1], 'doubles': [0.1], 'flag': 1, 'letter': '7'
            """);
    Instant march = Instant.parse("2026-03-01T00:00:00Z");
    assertEquals(
        Collections.nCopies(4, march),
        List.of(
            read.date.toInstant(),
            read.millis.toInstant(),
            read.compact.toInstant(),
            read.instant));
    assertEquals(
        List.of(
            LocalDate.of(2026, 3, 1), Size.LARGE, Code.FOUND, (byte) -128, (byte) 127, true, '7'),
        List.of(read.day, read.size, read.code, read.small, read.boxed, read.flag, read.letter));
    assertArrayEquals(new byte[] {-1, 1}, read.bytes);
    assertArrayEquals(new byte[] {-1, 1}, scalars(client, "'bytes': '/wE='").bytes);
    assertArrayEquals(new double[] {0.1}, read.doubles);
  }

  @Test
  void timesComeBackWithAnyMapper() throws IOException {
    record Times(Date date, Timestamp stamp, java.sql.Date sqlDay, LocalDate day) {}
    long millis = 1772323200123L;
    List<Times> times =
        List.of(
            new Times(
                new Date(millis),
                new Timestamp(millis),
                new java.sql.Date(millis),
                LocalDate.of(2026, 3, 1)));
    ObjectMapper mapper = plainMapper();
    try (SluiceClient own = builder().objectMapper(mapper).build()) {
      SluiceJob<Times> job =
          SluiceJob.source("- filter: time(date) == 1772323200.123").results(Times.class).build();
      for (SluiceClient each : List.of(client, own)) {
        assertEquals(times, each.transform(job, Input.of(times)).records());
      }
    }
    assertEquals(new Date(7), mapper.readValue("7", Date.class));
  }

  @Test
  void everyFormOfPipelineAndInput() throws IOException {
    String text = "{\"n\": 2}\n{\"n\": 1}\n";
    Path records = Files.writeString(folder.resolve("records.jsonl"), text);
    Path file = Files.writeString(folder.resolve("mine.yaml"), "- filter: n > 1");
    Step step = Step.newBuilder().setFilter(FilterStep.newBuilder().setWhere("n > 1")).build();
    Pipeline typed = Pipeline.newBuilder().addSteps(step).build();
    for (SluiceJob.Builder<?> job : List.of(SluiceJob.file(file), SluiceJob.definition(typed))) {
      byte[] reused = "{\"n\": 3}".getBytes(UTF_8);
      for (Input input :
          List.of(
              Input.json(text),
              Input.json(text.getBytes(UTF_8)),
              Input.json(new ByteArrayInputStream(text.getBytes(UTF_8))),
              Input.json(records),
              Input.of(List.of(new Row(2), Map.of("n", 1))),
              Input.of(List.of("{\"n\": 2}", ByteString.copyFromUtf8("{\"n\": 1}"))),
              Input.of(Stream.of(reused, reused).peek(bytes -> bytes[6]--)))) {
        assertEquals(
            List.of("{\"n\":2}"),
            client.transform(job.results(String.class).build(), input).records().stream()
                .map(record -> record.replace(" ", ""))
                .toList());
      }
    }
  }

  @Test
  void namedOutputs() {
    SluiceJob<Row> job =
        SluiceJob.source("{on_error: reject, steps: [filter: n > 0]}").results(Row.class).build();
    Input input = Input.of(List.of("{\"n\":1}", "{oops", "{\"n\":\"x\"}"));
    Result<Row> result = client.transform(job, input);
    List<Reject> rejects = result.rejects();
    assertEquals("{oops", rejects.get(0).text());
    assertEquals(3, rejects.get(1).position());
    assertEquals(Map.of("n", "x"), rejects.get(1).record());
    assertRefused("[rejects]", () -> result.output("reject", Row.class));

    List<Reject> handled = new ArrayList<>();
    SluiceJob<Row> handling =
        job.toBuilder().onOutput("rejects", Reject.class, handled::add).build();
    assertEquals(List.of(), client.transform(handling, input).rejects());
    assertEquals(rejects, handled);
  }

  @Test
  void aSmallInputWithALargeResult() throws IOException {
    Input rows = Input.of(Collections.nCopies(500, new Row(1)));
    SluiceJob<?> job =
        SluiceJob.source("- join: {table: t, key: n, into: row}").table("t", rows).build();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    assertEquals(250_000, client.transformTo(job, rows, out).report().getRecordsOut());
    assertTrue(out.toString(UTF_8).equals("{\"n\":1,\"row\":{\"n\":1}}\n".repeat(250_000)));
    assertEquals(250_000, client.transformAsync(job, rows).join().records().size());
  }
}
