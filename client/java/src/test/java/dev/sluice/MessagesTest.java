package dev.sluice;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.protobuf.Any;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.ExtensionRegistry;
import dev.sluice.v1.LogLine;
import dev.sluice.v1.OutputReport;
import dev.sluice.v1.ReportProto;
import dev.sluice.v1.RichStatus;
import dev.sluice.v1.Total;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The API's own messages stand in for a caller's. */
class MessagesTest extends WithServer {
  private static final List<LogLine> LINES =
      List.of(
          LogLine.newBuilder().setStep("a").setPosition(-1L).build(),
          LogLine.newBuilder().setStep("b").build());
  private static final List<OutputReport> JOINED =
      List.of(OutputReport.newBuilder().setName("Jo").setRecords(-1L).build());
  private static final SluiceJob<OutputReport> JOIN =
      SluiceJob.source(
              """
              - join: {table: c, key: step, table_key: name, into: c, unmatched: lost}
              - map: {set: {name: c.json, records: position}, keep: "name, records"}
              """)
          .table("c", Input.of(List.of(Total.newBuilder().setName("a").setJson("Jo").build())))
          .outputType("lost", LogLine.getDescriptor())
          .results(OutputReport.class)
          .build();

  @Test
  void javaTypesNameTheMessages() {
    for (Input input :
        List.of(
            Input.of(LINES),
            Input.of(LINES.stream()),
            Input.of(LINES.stream().map(LogLine::toByteArray)).withType(LogLine.getDescriptor()))) {
      Result<OutputReport> result = client.transform(JOIN, input);
      assertEquals(JOINED, result.records());
      assertEquals(LINES.subList(1, 2), result.output("lost", LogLine.class));
      assertRefused("holds sluice.v1.LogLine", () -> result.output("lost", Total.class));
      assertRefused("came as messages", () -> result.output("lost", Row.class));
    }
  }

  @Test
  void thePartsOfAnInputShareOneType() {
    var job = JOIN.toBuilder().sources(List.of("a")).sources(List.of("a", "b")).build();
    Input none = Input.of(List.of()).withSource("a");
    Input lines = Input.of(LINES).withSource("b");
    assertEquals(JOINED, client.transform(job, Input.concat(none, lines)).records());

    Input serialized = Input.of(LINES.stream().map(LogLine::toByteArray)).withSource("b");
    Input typed = Input.concat(none, serialized).withType(LogLine.getDescriptor());
    assertEquals(JOINED, client.transform(job, typed).records());

    Input mixed = Input.concat(lines, Input.of(JOINED).withSource("a"));
    assertRefused("in record 1 of the source \"a\"", () -> client.transform(job, mixed));
  }

  @Test
  void serializedAndDynamicResults() {
    var serialized = NONE.toBuilder().results(RecordType.serialized(LogLine.getDescriptor()));
    assertEquals(
        LINES.stream().map(LogLine::toByteString).toList(),
        client.transform(serialized.build(), Input.of(LINES)).records());

    DynamicMessage prototype = DynamicMessage.getDefaultInstance(LogLine.getDescriptor());
    var dynamic = serialized.results(RecordType.of(prototype, ExtensionRegistry.newInstance()));
    List<DynamicMessage> lines =
        LINES.stream().map(m -> DynamicMessage.newBuilder(m).build()).toList();
    assertEquals(lines, client.transform(dynamic.build(), Input.of(lines)).records());
  }

  @Test
  void manyEmptyMessages() {
    Input input = Input.of(Collections.nCopies(150_000, LogLine.getDefaultInstance()));
    SluiceJob<LogLine> job = NONE.toBuilder().results(LogLine.class).build();
    assertEquals(150_000, client.transform(job, input).records().size());
  }

  @Test
  void aTypeInsideAnAny() {
    Any inside = Any.pack(OutputReport.newBuilder().setRecords(7).build());
    SluiceJob<Row> job =
        SluiceJob.source("- map: {set: {n: 'details[0].records'}, keep: n}")
            .descriptors(ReportProto.getDescriptor())
            .results(Row.class)
            .build();
    Input input = Input.of(List.of(RichStatus.newBuilder().addDetails(inside).build()));
    assertEquals(List.of(new Row(7)), client.transform(job, input).records());
  }

  @Test
  void aSessionKeepsItsTypes() {
    try (Session<OutputReport> session =
        client.open(JOIN.toBuilder().inputType(LogLine.getDescriptor()).build())) {
      assertEquals(List.of(), session.transform(Input.of(List.of())).records());
      assertEquals(JOINED, session.transform(Input.of(LINES)).records());
      Input other = Input.of(List.of(new byte[0])).withType(Total.getDescriptor());
      assertRefused("began with sluice.v1.LogLine", () -> session.transform(other));
    }
  }

  @Test
  void mistakes() {
    LogLine line = LINES.get(0);
    for (List<?> mixed :
        List.<List<?>>of(
            List.of(line, Total.getDefaultInstance()),
            List.of(line, new Row(1)),
            List.of(new Row(1), line),
            List.of(line, line.toBuilder()))) {
      assertRefused("in record 2 of the input", () -> client.transform(COUNT, Input.of(mixed)));
    }
    assertThrows(IllegalStateException.class, () -> JOIN.toBuilder().results(Row.class).build());
    SluiceJob<?> job = SluiceJob.source("- sort: stepp").inputType(LogLine.getDescriptor()).build();
    assertEquals(1, client.checkAsync(job).join().getProblemsCount());
  }
}
