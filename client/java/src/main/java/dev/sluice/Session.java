package dev.sluice;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.sluice.v1.StreamRequest;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * One stream for many data sets, so that tables are sent and indexed once. It is thread-safe, and
 * runs its data sets one at a time, in the order given. Any error closes it; open another.
 *
 * <p>The stream starts with the first data set, which also sends the job's tables, and fixes the
 * protobuf type of each input.
 *
 * @param <T> the type of the main output's records
 */
public final class Session<T> implements AutoCloseable {
  private final Connection connection;
  private final SluiceJob<T> job;
  private final Duplex duplex;

  // Guarded by this.
  private CompletableFuture<Void> lastTurn = CompletableFuture.completedFuture(null);
  private boolean hasSentTables;

  Session(Connection connection, SluiceJob<T> job, byte[] state) {
    this.connection = connection;
    this.job = job;
    this.duplex = new Duplex(connection, job.headers(), Context.current(), null);
    duplex.resumeFrom(state);
  }

  /**
   * Runs one data set, and returns once the server has acknowledged it. After {@link #send}, it
   * ends the data set that is open.
   */
  public Result<T> transform(Input input) {
    return transform(input, "", Map.of());
  }

  /** Likewise, with an id for its report, such as a queue's offset. */
  public Result<T> transform(Input input, String id) {
    return transform(input, id, Map.of());
  }

  /** Likewise, with tables. Each stays until it is sent again. */
  public Result<T> transform(Input input, String id, Map<String, Input> tables) {
    return run(new Turn(input, Exchange.flush(id), tables));
  }

  /** See {@link #transform(Input)}. Cancelling the future closes the session. */
  public CompletableFuture<Result<T>> transformAsync(Input input) {
    return transformAsync(input, "", Map.of());
  }

  /** See {@link #transform(Input, String)}. */
  public CompletableFuture<Result<T>> transformAsync(Input input, String id) {
    return transformAsync(input, id, Map.of());
  }

  /** See {@link #transform(Input, String, Map)}. */
  public CompletableFuture<Result<T>> transformAsync(
      Input input, String id, Map<String, Input> tables) {
    return runAsync(new Turn(input, Exchange.flush(id), tables));
  }

  /**
   * Adds to a data set that stays open, and returns the results that are due, with the {@link
   * Summary#state state}. Store those in one transaction with your offset, and after any failure
   * {@link SluiceClient#open(SluiceJob, byte[]) open} a session from there.
   *
   * <p>For a poll of several sources, see {@link Input#concat(java.util.Collection)}.
   */
  public Result<T> send(Input input) {
    return send(input, SendOptions.defaults());
  }

  /** Likewise, with other settings. */
  public Result<T> send(Input input, SendOptions options) {
    return run(new Turn(input, options.toRequest(), options.tables()));
  }

  /** See {@link #send(Input)}. Cancelling the future closes the session. */
  public CompletableFuture<Result<T>> sendAsync(Input input) {
    return sendAsync(input, SendOptions.defaults());
  }

  /** See {@link #send(Input, SendOptions)}. */
  public CompletableFuture<Result<T>> sendAsync(Input input, SendOptions options) {
    return runAsync(new Turn(input, options.toRequest(), options.tables()));
  }

  private Result<T> run(Turn turn) {
    try {
      Connection.await(turn.previous.copy());
      turn.begin().runUntil(() -> false);
      return turn.result();
    } finally {
      turn.end();
    }
  }

  private CompletableFuture<Result<T>> runAsync(Turn turn) {
    Executor executor = Context.current().fixedContextExecutor(connection.executor());
    CompletableFuture<Void> done =
        turn.previous
            // Not on the last data set's thread, or a long queue of failures would nest.
            .thenComposeAsync(ready -> turn.begin().runAsync(executor), executor)
            .whenComplete((ignored, failure) -> turn.end());
    CompletableFuture<Result<T>> result = new CompletableFuture<>();
    result.whenComplete(
        (value, failure) -> {
          if (!done.isDone()) {
            duplex.abort(Duplex.CLOSED);
          }
        });
    return Futures.relay(done, result, turn::result);
  }

  /** Ends the session, and cancels the data sets that are running or waiting. */
  @Override
  public synchronized void close() {
    if (lastTurn.isDone()) {
      duplex.finish();
    } else {
      duplex.abort(Duplex.CLOSED);
    }
  }

  /** One data set's place in the queue. */
  private final class Turn {
    final CompletableFuture<Void> previous;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final CompletableFuture<Void> timer = new CompletableFuture<>();
    private final List<T> records = new ArrayList<>();
    private final Receiver receiver = Receiver.decoding(job, connection.json(), records::add);
    private final Exchange exchange;

    Turn(Input input, StreamRequest ending, Map<String, Input> tables) {
      synchronized (Session.this) {
        Map<String, Input> all = new LinkedHashMap<>(hasSentTables ? Map.of() : job.tables());
        all.putAll(tables);
        DataSet dataSet = new DataSet(all, input);
        exchange = new Exchange(duplex, job, dataSet, ending, receiver, connection.json());
        hasSentTables = true;
        previous = lastTurn;
        lastTurn = ended;
      }
    }

    Exchange begin() {
      if (duplex.isAborted()) {
        throw SluiceException.of(Duplex.CLOSED);
      }
      Deadline deadline = job.deadline();
      if (deadline != null) {
        timer
            .orTimeout(deadline.timeRemaining(NANOSECONDS), NANOSECONDS)
            .exceptionally(
                timeout -> {
                  duplex.abort(
                      Status.DEADLINE_EXCEEDED.withDescription("the data set's timeout passed"));
                  return null;
                });
      }
      return exchange;
    }

    Result<T> result() {
      return new Result<>(records, receiver.summary());
    }

    void end() {
      timer.complete(null);
      if (!exchange.isDone()) {
        duplex.abort(Duplex.CLOSED);
      }
      previous.thenRun(() -> ended.complete(null));
    }
  }
}
