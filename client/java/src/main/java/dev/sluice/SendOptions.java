package dev.sluice;

import dev.sluice.v1.Checkpoint;
import dev.sluice.v1.StreamRequest;
import java.time.Instant;

/** The settings of one {@link Session#send}. It is immutable. */
public final class SendOptions {
  private static final SendOptions DEFAULTS =
      new SendOptions(Checkpoint.newBuilder().setSave(true).setEndsCsv(true));

  private final Checkpoint checkpoint;

  private SendOptions(Checkpoint.Builder checkpoint) {
    this.checkpoint = checkpoint.build();
  }

  /** Returns those that save the state, and let only records move the clocks. */
  public static SendOptions defaults() {
    return DEFAULTS;
  }

  /** Gives the report an id, such as a queue's offset. */
  public SendOptions withId(String id) {
    return new SendOptions(checkpoint.toBuilder().setId(id));
  }

  /** Leaves {@link Summary#state} empty, which spares the time that a large state takes. */
  public SendOptions withoutSaving() {
    return new SendOptions(checkpoint.toBuilder().setSave(false));
  }

  /** Moves every step's clock to at least that time, for a stream that has gone quiet. */
  public SendOptions withClock(Instant clock) {
    return new SendOptions(checkpoint.toBuilder().setClock(clock.toString()));
  }

  StreamRequest toRequest() {
    return StreamRequest.newBuilder().setCheckpoint(checkpoint).build();
  }
}
