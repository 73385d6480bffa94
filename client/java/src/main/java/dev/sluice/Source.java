package dev.sluice;

import dev.sluice.v1.Batch;

/** One reading of an {@link Input}, as batches. */
interface Source extends AutoCloseable {
  int BATCH_BYTES = 256 * 1024;

  /**
   * How one input is sent.
   *
   * @param name the table's, or empty for the main input
   * @param type the full name of its messages' type, or null for JSON
   */
  record Target(String name, String type, Json json) {
    String title() {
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

  /** Returns null after the last. There is at least one, which is how a table is emptied. */
  Batch next(Target target);

  @Override
  default void close() {}
}
