package dev.sluice;

import dev.sluice.v1.Batch;
import dev.sluice.v1.TransformRequest;
import dev.sluice.v1.TransformResponse;
import dev.sluice.v1.TransformServiceGrpc;
import io.grpc.Context;
import io.grpc.Deadline;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** A call for one data set: unary if that and its results are small, and otherwise a stream. */
final class SingleCall {
  private final Connection connection;
  private final SluiceJob<?> job;
  private final Input input;
  private final Receiver receiver;
  private final Context context = Context.current();
  private final Deadline deadline;

  SingleCall(Connection connection, SluiceJob<?> job, Input input, Receiver receiver) {
    this.connection = connection;
    this.job = job;
    this.input = input;
    this.receiver = receiver;
    this.deadline = job.deadline();
  }

  void run() {
    CompletableFuture<TransformResponse> unary = startUnary();
    if (unary != null) {
      TransformResponse response = null;
      try {
        response = Connection.await(unary);
      } catch (SluiceException e) {
        throwUnlessTooLarge(e);
      }
      if (response != null) {
        take(response);
        return;
      }
    }
    Duplex duplex = newDuplex();
    exchangeOn(duplex).runUntil(() -> false);
    duplex.finish();
  }

  /** Whatever completes the future first, such as a cancel or a timeout, ends the call. */
  <R> CompletableFuture<R> runAsync(Supplier<R> outcome) {
    CompletableFuture<R> result = new CompletableFuture<>();
    Executor executor = context.fixedContextExecutor(connection.executor());
    Supplier<CompletableFuture<Void>> stream =
        () -> {
          Duplex duplex = newDuplex();
          Exchange exchange = exchangeOn(duplex);
          result.whenComplete((value, failure) -> exchange.cancel());
          return exchange.runAsync(executor).thenRun(duplex::finish);
        };
    try {
      CompletableFuture<TransformResponse> unary = startUnary();
      if (unary == null) {
        return Futures.relay(stream.get(), result, outcome);
      }
      result.whenComplete((value, failure) -> unary.cancel(true));
      CompletableFuture<Void> done =
          unary
              .handleAsync(
                  (response, failure) -> {
                    if (failure != null) {
                      throwUnlessTooLarge(SluiceException.of(failure));
                      return stream.get();
                    }
                    take(response);
                    return CompletableFuture.<Void>completedFuture(null);
                  },
                  executor)
              .thenCompose(rest -> rest);
      return Futures.relay(done, result, outcome);
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  Duplex newDuplex() {
    return new Duplex(connection, job.headers(), context, deadline);
  }

  Exchange exchangeOn(Duplex duplex) {
    DataSet dataSet = new DataSet(job.tables(), input);
    return new Exchange(duplex, job, dataSet, Exchange.flush(""), receiver, connection.json());
  }

  /**
   * Returns null for a lazy input, which it leaves unread, and at a batch's worth of records. A
   * file on the server may have any size, and a call that writes one must not be repeated, so it
   * returns null for those too.
   */
  private CompletableFuture<TransformResponse> startUnary() {
    TransformRequest.Builder request = TransformRequest.newBuilder();
    try (DataSet dataSet = new DataSet(job.tables(), input)) {
      if (!dataSet.isInMemory() || job.hasServerOutputs()) {
        return null;
      }
      Map<String, ProtoType> types = dataSet.findTypes(job, false);
      long size = 0;
      for (Batch batch; (batch = dataSet.next(types, connection.json())) != null; ) {
        size += batch.getSerializedSize();
        if (size >= Batches.BATCH_BYTES || batch.hasFile()) {
          return null;
        }
        request.addInputs(batch);
      }
      request.setJob(job.toProto(types, connection.json()));
    }
    return connection.call(
        TransformServiceGrpc.getTransformMethod(), request.build(), job.headers(), deadline);
  }

  /** Returns if a unary call failed only because its response was too large for one message. */
  private static void throwUnlessTooLarge(SluiceException e) {
    if (!(e instanceof LimitException && e.step().equals("output"))) {
      throw e;
    }
  }

  private void take(TransformResponse response) {
    response.getOutputsList().forEach(receiver::take);
    receiver.take(response.getReport());
  }
}
