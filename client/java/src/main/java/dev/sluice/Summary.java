package dev.sluice;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import dev.sluice.v1.Batch;
import dev.sluice.v1.OutputReport;
import dev.sluice.v1.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** All that one data set gave besides its main output. */
public sealed class Summary permits Result {
  private final Report report;
  private final ByteString state;
  private final Map<String, List<Batch>> outputs;
  private final Map<String, Descriptor> outputTypes;
  private final Json json;

  Summary(
      Report report,
      ByteString state,
      Map<String, List<Batch>> outputs,
      Map<String, Descriptor> outputTypes,
      Json json) {
    this.report = report;
    this.state = state;
    this.outputs = outputs;
    this.outputTypes = outputTypes;
    this.json = json;
  }

  Summary(Summary other) {
    this(other.report, other.state, other.outputs, other.outputTypes, other.json);
  }

  /** Returns the account of every record. */
  public Report report() {
    return report;
  }

  /**
   * Returns a copy of what {@link Session#send} saved, for {@link SluiceClient#open(SluiceJob,
   * byte[])}. Otherwise it is empty.
   */
  public byte[] state() {
    return state.toByteArray();
  }

  /** Returns the names of the pipeline's named outputs, "rejects" included. */
  public List<String> outputNames() {
    return report.getOutputsList().stream().map(OutputReport::getName).toList();
  }

  /**
   * Returns the records that {@code on_error: reject} set aside, unless a handler or a file took
   * them.
   */
  public List<Reject> rejects() {
    return outputs.containsKey("rejects") ? output("rejects", Reject.class) : List.of();
  }

  /** See {@link #output(String, RecordType)} and {@link RecordType#of(Class)}. */
  public <R> List<R> output(String name, Class<R> type) {
    return output(name, RecordType.of(type));
  }

  /**
   * Decodes the records of a named output. There are none if a handler or a file took them.
   *
   * @throws IllegalArgumentException if the pipeline has no such output
   */
  public <R> List<R> output(String name, RecordType<R> type) {
    if (!outputNames().contains(name)) {
      throw new IllegalArgumentException(
          "\"" + name + "\" is not among the outputs " + outputNames());
    }
    Descriptor sent = outputTypes.get(name);
    Descriptor wanted = type.descriptor();
    if (sent != null && wanted != null && !sent.getFullName().equals(wanted.getFullName())) {
      throw new IllegalArgumentException("the output \"" + name + "\" holds " + sent.getFullName());
    }
    List<R> records = new ArrayList<>();
    for (Batch batch : outputs.getOrDefault(name, List.of())) {
      records.addAll(type.decode(batch, records.size(), json));
    }
    return records;
  }
}
