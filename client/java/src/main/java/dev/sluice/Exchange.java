package dev.sluice;

import dev.sluice.v1.Batch;
import dev.sluice.v1.Flush;
import dev.sluice.v1.StreamRequest;
import dev.sluice.v1.StreamResponse;
import io.grpc.Status;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * One data set on a {@link Duplex}. It reads while it writes, one batch at a time, so it needs no
 * thread of its own. Unless it gets to the report, it aborts the call.
 */
final class Exchange {
  private final Duplex duplex;
  private final SluiceJob<?> job;
  private final DataSet dataSet;
  private final StreamRequest ending;
  private final Receiver receiver;
  private final Json json;
  private final Semaphore changes = new Semaphore(0);
  private boolean isSent;

  /** The ending is a flush or a checkpoint. */
  Exchange(
      Duplex duplex,
      SluiceJob<?> job,
      DataSet dataSet,
      StreamRequest ending,
      Receiver receiver,
      Json json) {
    this.duplex = duplex;
    this.job = job;
    this.dataSet = dataSet;
    this.ending = ending;
    this.receiver = receiver;
    this.json = json;
  }

  static StreamRequest flush(String id) {
    return StreamRequest.newBuilder().setFlush(Flush.newBuilder().setId(id)).build();
  }

  boolean isDone() {
    return receiver.summary() != null;
  }

  /** Works on this thread until the report has come, or the condition holds. */
  void runUntil(BooleanSupplier condition) {
    duplex.onChange(changes::release);
    try {
      while (!isDone() && !condition.getAsBoolean()) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        changes.drainPermits();
        if (!advance()) {
          changes.acquire();
        }
      }
    } catch (InterruptedException e) {
      abandon();
      throw SluiceException.interrupted(e);
    }
  }

  /** Works on that executor, and holds none of its threads while it waits for the server. */
  CompletableFuture<Void> runAsync(Executor executor) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    // Whoever raises this from zero starts the work, which goes on until it has seen every change.
    AtomicInteger unseen = new AtomicInteger();
    Runnable work =
        () -> {
          try {
            for (int seen = unseen.get(); seen != 0; seen = unseen.addAndGet(-seen)) {
              while (advance()) {
                if (isDone()) {
                  done.complete(null);
                  return;
                }
              }
            }
          } catch (Throwable failure) {
            done.completeExceptionally(failure);
          }
        };
    Runnable wake =
        () -> {
          try {
            if (unseen.getAndIncrement() == 0) {
              executor.execute(work);
            }
          } catch (RejectedExecutionException failure) {
            abandon();
            done.completeExceptionally(failure);
          }
        };
    duplex.onChange(wake);
    wake.run();
    return done;
  }

  /** Gives the data set up. */
  void abandon() {
    duplex.abort(Duplex.CLOSED);
    dataSet.close();
  }

  /** Gives the data set up, from any thread. */
  void cancel() {
    duplex.abort(Status.CANCELLED.withDescription("the call was cancelled"));
  }

  /** Sends or takes one message. Returns false if neither is possible yet. */
  private boolean advance() {
    try {
      duplex.throwIfAborted();
      if (duplex.inputTypes() == null) {
        Map<String, ProtoType> types = dataSet.findTypes(job, true);
        duplex.start(job.toProto(types, json), types);
      }
      // Writing first keeps the server busy, but a source that may block must not hold up results.
      return dataSet.isInMemory() ? write() || read() : read() || write();
    } catch (Throwable failure) {
      abandon();
      throw failure;
    }
  }

  private boolean write() {
    if (isSent || !duplex.isReady()) {
      return false;
    }
    if (duplex.sendState()) {
      return true;
    }
    Batch batch = dataSet.next(duplex.inputTypes(), json);
    isSent = batch == null;
    duplex.send(isSent ? ending : StreamRequest.newBuilder().setBatch(batch).build());
    return true;
  }

  private boolean read() {
    StreamResponse response = duplex.poll();
    if (response == null) {
      return false;
    }
    if (response.hasReport()) {
      receiver.take(response.getReport());
    } else if (response.hasBatch()) {
      receiver.take(response.getBatch());
    } else if (response.hasState()) {
      receiver.takeState(response.getState());
    }
    return true;
  }
}
