package dev.sluice;

import com.fasterxml.jackson.databind.SequenceWriter;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.sluice.v1.Encoding;
import dev.sluice.v1.FileFormat;
import dev.sluice.v1.Job;
import dev.sluice.v1.OutputFile;
import dev.sluice.v1.Pipeline;
import dev.sluice.v1.Types;
import io.grpc.Deadline;
import io.grpc.Metadata;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * What a call is to do: a pipeline, with its parameters, its tables and the type of its results. It
 * is immutable, so one may serve any number of calls. The server caches what it compiles from it.
 *
 * @param <T> the type of the main output's records
 */
public final class SluiceJob<T> {
  private final Builder<T> settings;

  private SluiceJob(Builder<T> settings) {
    this.settings = settings;
  }

  /** Starts with a pipeline's text, in YAML or JSON. */
  public static Builder<Map<String, Object>> source(String text) {
    return builder(Job.newBuilder().setSource(text));
  }

  /** Starts with one of the pipelines that the server has loaded. */
  public static Builder<Map<String, Object>> named(String name) {
    return builder(Job.newBuilder().setName(name));
  }

  /** Starts with the pipeline in a file. Error messages then name that file. */
  public static Builder<Map<String, Object>> file(Path path) throws IOException {
    return builder(Job.newBuilder().setSource(Files.readString(path)).setOrigin(path.toString()));
  }

  /** Starts with a typed pipeline. */
  public static Builder<Map<String, Object>> definition(Pipeline pipeline) {
    return builder(Job.newBuilder().setDefinition(pipeline));
  }

  private static Builder<Map<String, Object>> builder(Job.Builder pipeline) {
    return new Builder<>(pipeline.build(), RecordType.maps());
  }

  /** Returns a builder that starts as this job, such as to add one request's parameters. */
  public Builder<T> toBuilder() {
    return settings.results(settings.resultType);
  }

  /**
   * Builds a {@link SluiceJob}. Its results are {@linkplain RecordType#maps maps} unless {@link
   * #results} says otherwise.
   *
   * @param <T> the type of the main output's records
   */
  public static final class Builder<T> {
    private final Job pipeline;
    private final RecordType<T> resultType;
    private final Map<String, Object> params = new LinkedHashMap<>();
    private final Map<String, Input> tables = new LinkedHashMap<>();
    // By table. The main input's name is empty.
    private final Map<String, List<String>> sources = new LinkedHashMap<>();
    private final Map<String, Descriptor> outputTypes = new LinkedHashMap<>();
    private final Map<String, Receiver.Handler<?>> handlers = new LinkedHashMap<>();
    private final Map<String, OutputFile> serverOutputs = new LinkedHashMap<>();
    private final List<FileDescriptor> otherFiles = new ArrayList<>();
    private final Metadata headers = new Metadata();
    private ProtoType inputType;
    private Duration timeout;

    private Builder(Job pipeline, RecordType<T> resultType) {
      this.pipeline = pipeline;
      this.resultType = Objects.requireNonNull(resultType);
    }

    /** Returns a copy of this builder with other results. See {@link RecordType#of(Class)}. */
    public <R> Builder<R> results(Class<R> type) {
      return results(RecordType.of(type));
    }

    /** Returns a copy of this builder with other results. */
    public <R> Builder<R> results(RecordType<R> type) {
      Builder<R> copy = new Builder<>(pipeline, type);
      copy.params.putAll(params);
      copy.tables.putAll(tables);
      copy.sources.putAll(sources);
      copy.outputTypes.putAll(outputTypes);
      copy.handlers.putAll(handlers);
      copy.serverOutputs.putAll(serverOutputs);
      copy.otherFiles.addAll(otherFiles);
      copy.headers.merge(headers);
      copy.inputType = inputType;
      copy.timeout = timeout;
      return copy;
    }

    /** Gives a value to one of the pipeline's parameters. It goes through Jackson. */
    public Builder<T> param(String name, Object value) {
      params.put(Objects.requireNonNull(name), value);
      return this;
    }

    /** Gives values to several parameters. */
    public Builder<T> params(Map<String, ?> values) {
      values.forEach(this::param);
      return this;
    }

    /** Sends a table with each call, or once for a session. */
    public Builder<T> table(String name, Input rows) {
      tables.put(checkName(name), Objects.requireNonNull(rows));
      return this;
    }

    /**
     * Declares the parts of the main input that are each in their own order of time, such as a
     * topic's partitions. A step's clock then waits for the slowest, and each input with records
     * must {@linkplain Input#withSource name} one.
     *
     * <p>These replace any that were declared before. So after a rebalance, set the new ones on
     * {@link SluiceJob#toBuilder}, and open another session from the saved state.
     */
    public Builder<T> sources(Collection<String> names) {
      sources.put("", List.copyOf(names));
      return this;
    }

    /** Like {@link #sources}, for a table that a step reads as a stream. */
    public Builder<T> tableSources(String table, Collection<String> names) {
      sources.put(checkName(table), List.copyOf(names));
      return this;
    }

    /**
     * Names the protobuf type of the main input where no {@link Input} shows it: for {@link
     * SluiceClient#check}, or for a session whose first data set may be empty.
     */
    public Builder<T> inputType(Descriptor type) {
      inputType = ProtoType.of(type);
      return this;
    }

    /**
     * Names the protobuf type of a named output, which otherwise comes as JSON. The main results
     * must be messages too.
     */
    public Builder<T> outputType(String name, Descriptor type) {
      outputTypes.put(checkName(name), Objects.requireNonNull(type));
      return this;
    }

    /** Also sends these files' descriptors, for extensions and for the types inside an Any. */
    public Builder<T> descriptors(FileDescriptor... files) {
      otherFiles.addAll(List.of(files));
      return this;
    }

    /** See {@link #onOutput(String, RecordType, Consumer)} and {@link RecordType#of(Class)}. */
    public <R> Builder<T> onOutput(String name, Class<R> type, Consumer<? super R> handler) {
      return onOutput(name, RecordType.of(type), handler);
    }

    /**
     * Hands over each record of a named output as it comes, so that the {@link Summary} doesn't
     * keep it. The handler runs on the thread that reads the results. If it throws, the call ends.
     */
    public <R> Builder<T> onOutput(String name, RecordType<R> type, Consumer<? super R> handler) {
      handlers.put(checkName(name), new Receiver.Handler<>(type, Objects.requireNonNull(handler)));
      return type.descriptor() == null ? this : outputType(name, type.descriptor());
    }

    /**
     * Has the server write an output to a file, so that none of its records come back. The main
     * output's name is empty. The path is absolute, as the server sees it, and beneath one of its
     * {@code --write-files}. The file appears whole, and only if all went well. The report has its
     * size. A session of such a job takes just one {@code transform} or {@code send}.
     */
    public Builder<T> serverOutput(String name, String path) {
      return serverOutput(name, path, FileFormat.FILE_FORMAT_UNSPECIFIED);
    }

    /** Likewise, in a format that neither the file's name nor the type of the results gives. */
    public Builder<T> serverOutput(String name, String path, FileFormat format) {
      serverOutputs.put(
          name, OutputFile.newBuilder().setName(name).setPath(path).setFormat(format).build());
      return this;
    }

    /** Limits each call, or each data set of a session. The default is no limit. */
    public Builder<T> timeout(Duration timeout) {
      this.timeout = Objects.requireNonNull(timeout);
      return this;
    }

    /** Sets a header such as "traceparent", which the server logs if the call fails. */
    public Builder<T> header(String name, String value) {
      Connection.setHeader(headers, name, value);
      return this;
    }

    /** Returns the job. */
    public SluiceJob<T> build() {
      if (!outputTypes.isEmpty() && resultType.descriptor() == null) {
        throw new IllegalStateException("named outputs come as messages only if the results do");
      }
      return new SluiceJob<>(results(resultType));
    }
  }

  static String checkName(String name) {
    if (name.isEmpty()) {
      throw new IllegalArgumentException("a table or a named output needs a name");
    }
    return name;
  }

  RecordType<T> resultType() {
    return settings.resultType;
  }

  Map<String, Input> tables() {
    return settings.tables;
  }

  Map<String, Descriptor> outputTypes() {
    return settings.outputTypes;
  }

  Map<String, Receiver.Handler<?>> handlers() {
    return settings.handlers;
  }

  boolean hasServerOutputs() {
    return !settings.serverOutputs.isEmpty();
  }

  Metadata headers() {
    return settings.headers;
  }

  /** Returns null unless one was named. */
  ProtoType inputType() {
    return settings.inputType;
  }

  /** Returns the deadline of a call that starts now, or null. */
  Deadline deadline() {
    return settings.timeout == null
        ? null
        : Deadline.after(TimeUnit.NANOSECONDS.convert(settings.timeout), TimeUnit.NANOSECONDS);
  }

  /** Returns the protocol's job, for inputs of those types. The main input's name is empty. */
  Job toProto(Map<String, ProtoType> inputTypes, Json json) {
    Job.Builder job = settings.pipeline.toBuilder();
    job.setEncoding(settings.resultType.isCsv() ? Encoding.ENCODING_CSV : Encoding.ENCODING_JSON);
    if (!settings.params.isEmpty()) {
      job.setParamsJsonBytes(paramsJson(json));
    }
    settings.sources.forEach(
        (table, names) ->
            names.forEach(name -> job.addSourcesBuilder().setName(name).setTable(table)));
    job.addAllFiles(settings.serverOutputs.values());
    List<FileDescriptor> files = new ArrayList<>(settings.otherFiles);
    inputTypes.forEach(
        (name, type) -> {
          if (name.isEmpty()) {
            job.getTypesBuilder().setInput(type.name());
          } else {
            job.getTypesBuilder().addTablesBuilder().setName(name).setType(type.name());
          }
          if (type.file() != null) {
            files.add(type.file());
          }
        });
    Descriptor result = settings.resultType.descriptor();
    if (result != null) {
      Types.Builder types = job.setEncoding(Encoding.ENCODING_MESSAGES).getTypesBuilder();
      types.setOutput(result.getFullName());
      files.add(result.getFile());
      settings.outputTypes.forEach(
          (name, type) -> {
            types.addOutputsBuilder().setName(name).setType(type.getFullName());
            files.add(type.getFile());
          });
    }
    return job.setDescriptors(ProtoType.descriptorSet(files)).build();
  }

  private ByteString paramsJson(Json json) {
    ByteString.Output text = ByteString.newOutput();
    try (SequenceWriter writer = json.writerTo(text)) {
      writer.write(settings.params).flush();
    } catch (IOException e) {
      throw new IllegalArgumentException("in the parameters: " + e.getMessage(), e);
    }
    return text.toByteString();
  }
}
