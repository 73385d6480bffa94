package dev.sluice;

import dev.sluice.v1.Checkpoint;
import dev.sluice.v1.StreamRequest;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** The settings of one {@link Session#send}. It is immutable. */
public final class SendOptions {
  private static final SendOptions DEFAULTS =
      new SendOptions(Checkpoint.newBuilder().setSave(true).setEndsCsv(true), Map.of());

  private final Checkpoint checkpoint;
  private final Map<String, Input> tables;

  private SendOptions(Checkpoint.Builder checkpoint, Map<String, Input> tables) {
    this.checkpoint = checkpoint.build();
    this.tables = tables;
  }

  /** Returns those that save the state, and let only records move the clocks. */
  public static SendOptions defaults() {
    return DEFAULTS;
  }

  /** Gives the report an id, such as a queue's offset. */
  public SendOptions withId(String id) {
    return new SendOptions(checkpoint.toBuilder().setId(id), tables);
  }

  /** Leaves {@link Summary#state} empty, which spares the time that a large state takes. */
  public SendOptions withoutSaving() {
    return new SendOptions(checkpoint.toBuilder().setSave(false), tables);
  }

  /** Moves every step's clock to at least that time, for a stream that has gone quiet. */
  public SendOptions withClock(Instant clock) {
    return new SendOptions(checkpoint.toBuilder().setClock(clock.toString()), tables);
  }

  /**
   * Adds sources that have nothing to send for now. No clock waits for them until they send again,
   * and what they send then may be late.
   */
  public SendOptions withIdle(Collection<String> sources) {
    return new SendOptions(checkpoint.toBuilder().addAllIdle(sources), tables);
  }

  /** Replaces a table before any of the input is read. It stays until it is sent again. */
  public SendOptions withTable(String name, Input rows) {
    Map<String, Input> more = new LinkedHashMap<>(tables);
    more.put(SluiceJob.checkName(name), Objects.requireNonNull(rows));
    return new SendOptions(checkpoint.toBuilder(), more);
  }

  Map<String, Input> tables() {
    return tables;
  }

  StreamRequest toRequest() {
    return StreamRequest.newBuilder().setCheckpoint(checkpoint).build();
  }
}
