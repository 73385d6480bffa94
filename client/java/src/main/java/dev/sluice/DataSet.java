package dev.sluice;

import dev.sluice.v1.Batch;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/** One reading of some tables and then a main input, whose name is empty. */
final class DataSet implements AutoCloseable {
  private static final class Reading {
    final String name;
    final Input.Part part;
    private Batches batches;

    Reading(String name, Input.Part part) {
      this.name = name;
      this.part = part;
    }

    Batches batches() {
      if (batches == null) {
        batches = part.opener().get();
      }
      return batches;
    }

    void close() {
      if (batches != null) {
        batches.close();
      }
    }
  }

  private final Queue<Reading> readings = new ArrayDeque<>();
  private final boolean isInMemory;

  DataSet(Map<String, Input> tables, Input main) {
    tables.forEach((name, rows) -> add(SluiceJob.checkName(name), rows));
    add("", main);
    isInMemory = readings.stream().allMatch(reading -> reading.part.isInMemory());
  }

  private void add(String name, Input input) {
    input.parts().forEach(part -> readings.add(new Reading(name, part)));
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
    Set<String> peeked = new HashSet<>();
    for (Reading reading : readings) {
      String name = reading.name;
      if (types.containsKey(name)) {
        continue;
      }
      ProtoType type =
          name.isEmpty() && job.inputType() != null ? job.inputType() : reading.part.type();
      if (type == null && !peeked.contains(name) && (mayWait || reading.part.isInMemory())) {
        type = reading.batches().peekType();
        if (!reading.batches().isEmpty()) {
          peeked.add(name);
        }
      }
      if (type != null) {
        types.put(name, type);
      }
    }
    return types;
  }

  /** Returns null after the last batch. The types are those that the call began with. */
  Batch next(Map<String, ProtoType> types, Json json) {
    for (Reading reading; (reading = readings.peek()) != null; readings.remove().close()) {
      ProtoType type = types.get(reading.name);
      Batches.Target target =
          new Batches.Target(
              reading.name, reading.part.source(), type == null ? null : type.name(), json);
      ProtoType named = reading.part.type();
      if (named != null && !named.name().equals(target.type())) {
        throw new IllegalArgumentException(
            "in " + target.title() + ": " + target.mismatch(named.name()));
      }
      Batch batch = reading.batches().next(target);
      if (batch != null) {
        return batch;
      }
    }
    return null;
  }

  @Override
  public void close() {
    readings.forEach(Reading::close);
  }
}
