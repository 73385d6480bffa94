package dev.sluice;

import dev.sluice.v1.Batch;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;

/** One reading of some tables and then a main input, whose name is empty. */
final class DataSet implements AutoCloseable {
  private static final class Part {
    final String name;
    final Input input;
    private Source source;

    Part(String name, Input input) {
      this.name = name;
      this.input = input;
    }

    Source source() {
      if (source == null) {
        source = input.open();
      }
      return source;
    }

    void close() {
      if (source != null) {
        source.close();
      }
    }
  }

  private final Queue<Part> parts = new ArrayDeque<>();
  private final boolean isInMemory;

  DataSet(Map<String, Input> tables, Input main) {
    tables.forEach((name, rows) -> parts.add(new Part(SluiceJob.checkName(name), rows)));
    parts.add(new Part("", main));
    isInMemory = parts.stream().allMatch(part -> part.input.isInMemory());
  }

  boolean isInMemory() {
    return isInMemory;
  }

  /**
   * Returns the types of the inputs that are messages, by name. Call it once, before {@link #next}.
   * Where none was named it looks at the first record, of a lazy input only if it may wait.
   */
  Map<String, ProtoType> findTypes(SluiceJob<?> job, boolean mayWait) {
    Map<String, ProtoType> types = new LinkedHashMap<>();
    for (Part part : parts) {
      ProtoType type =
          part.name.isEmpty() && job.inputType() != null ? job.inputType() : part.input.type();
      if (type == null && (mayWait || part.input.isInMemory())) {
        type = part.source().peekType();
      }
      if (type != null) {
        types.put(part.name, type);
      }
    }
    return types;
  }

  /** Returns null after the last batch. The types are those that the call began with. */
  Batch next(Map<String, ProtoType> types, Json json) {
    for (Part part; (part = parts.peek()) != null; parts.remove().close()) {
      ProtoType type = types.get(part.name);
      Source.Target target = new Source.Target(part.name, type == null ? null : type.name(), json);
      ProtoType named = part.input.type();
      if (named != null && !named.name().equals(target.type())) {
        throw new IllegalArgumentException(
            "in " + target.title() + ": " + target.mismatch(named.name()));
      }
      Batch batch = part.source().next(target);
      if (batch != null) {
        return batch;
      }
    }
    return null;
  }

  @Override
  public void close() {
    parts.forEach(Part::close);
  }
}
