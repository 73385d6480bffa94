package dev.sluice;

import dev.sluice.v1.Batch;

/** One reading of a part of an {@link Input}, as batches. */
interface Batches extends AutoCloseable {
  int BATCH_BYTES = 256 * 1024;

  /**
   * How one input is sent.
   *
   * @param name the table's, or empty for the main input
   * @param source one of the job's sources, or empty
   * @param type the full name of its messages' type, or null for JSON
   */
  record Target(String name, String source, String type, Json json) {
    Batch.Builder newBatch() {
      return Batch.newBuilder().setName(name).setSource(source);
    }

    String title() {
      if (!source.isEmpty()) {
        return "the source \"" + source + "\"";
      }
      return name.isEmpty() ? "the input" : "the table \"" + name + "\"";
    }

    String mismatch(String found) {
      String advice = "JSON; name the type with Input.withType or SluiceJob.Builder.inputType";
      return "found " + found + " where the call began with " + (type == null ? advice : type);
    }
  }

  /** Returns the first record's type if that is a message, or else null. It may wait for it. */
  default ProtoType peekType() {
    return null;
  }

  /** Returns whether {@link #peekType} found that there is no record. */
  default boolean isEmpty() {
    return false;
  }

  /** Returns null after the last. There is at least one, which is how a table is emptied. */
  Batch next(Target target);

  @Override
  default void close() {}
}
