package dev.sluice;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ClientInterceptors;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** The calls themselves, on grpc-java. */
final class Connection {
  private static final CallOptions OPTIONS =
      CallOptions.DEFAULT
          // One record may be as large as the server allows.
          .withMaxInboundMessageSize(Integer.MAX_VALUE)
          .withOnReadyThreshold(4 * Batches.BATCH_BYTES);
  private static final Executor SOON =
      CompletableFuture.delayedExecutor(10, MILLISECONDS, Runnable::run);
  private static final long RECONNECT_MILLIS = 100;

  private final ManagedChannel managed;
  private final Channel channel;
  private final Duration connectTimeout;
  private final Json json;
  private final Executor executor;
  private volatile Deadline nextReconnect = Deadline.after(0, MILLISECONDS);

  Connection(
      ManagedChannel managed,
      List<ClientInterceptor> interceptors,
      Duration connectTimeout,
      Json json,
      Executor executor) {
    this.managed = managed;
    this.channel = ClientInterceptors.interceptForward(managed, interceptors);
    this.connectTimeout = connectTimeout;
    this.json = json;
    this.executor = executor;
  }

  Json json() {
    return json;
  }

  /** Where asynchronous calls read their sources and decode their results. */
  Executor executor() {
    return executor;
  }

  /** Refuses a value that gRPC would drop, and quote in its log. */
  static void setHeader(Metadata headers, String name, String value) {
    if (!value.chars().allMatch(c -> c >= ' ' && c <= '~')) {
      throw new IllegalArgumentException("the header \"" + name + "\" must be printable ASCII");
    }
    Metadata.Key<String> key = Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    headers.discardAll(key);
    headers.put(key, value);
  }

  /** Makes a call in the current context. The deadline may be null. */
  <Q, R> ClientCall<Q, R> newCall(
      MethodDescriptor<Q, R> method, Metadata headers, Deadline deadline) {
    return MetadataUtils.newAttachHeadersInterceptor(headers)
        .interceptCall(method, OPTIONS.withDeadline(deadline), channel);
  }

  /** Makes a unary call, which fails with gRPC's own exception. Cancelling it cancels the call. */
  <Q, R> CompletableFuture<R> call(
      MethodDescriptor<Q, R> method, Q request, Metadata headers, Deadline deadline) {
    Context.CancellableContext context = Context.current().withCancellation();
    Supplier<CompletableFuture<R>> attempt =
        () -> {
          Answer<R> answer = new Answer<>();
          context.run(
              () ->
                  ClientCalls.asyncUnaryCall(newCall(method, headers, deadline), request, answer));
          return answer.future;
        };
    CompletableFuture<R> result =
        attempt
            .get()
            .exceptionallyCompose(
                failure ->
                    // No unary call changes anything on the server, so it is safe to try again.
                    Status.fromThrowable(failure).getCode() == Status.Code.UNAVAILABLE
                        ? whenReady(context, deadline).thenCompose(ready -> attempt.get())
                        : CompletableFuture.failedFuture(failure));
    result.whenComplete((response, failure) -> context.close());
    return result;
  }

  /** Waits for a {@link #call}. */
  static <R> R await(CompletableFuture<R> call) {
    try {
      return call.get();
    } catch (InterruptedException e) {
      call.cancel(true);
      throw SluiceException.interrupted(e);
    } catch (ExecutionException e) {
      throw SluiceException.of(e);
    }
  }

  /** Waits a little for a connection. If none comes, the next call says why. */
  CompletableFuture<Void> whenReady(Context context, Deadline deadline) {
    Deadline patience = Deadline.after(NANOSECONDS.convert(connectTimeout), NANOSECONDS);
    CompletableFuture<Void> ready = new CompletableFuture<>();
    poll(ready, context, deadline == null ? patience : patience.minimum(deadline));
    return ready;
  }

  private void poll(CompletableFuture<Void> ready, Context context, Deadline patience) {
    ConnectivityState state = managed.getState(true);
    if (state == ConnectivityState.READY
        || state == ConnectivityState.SHUTDOWN
        || patience.isExpired()
        || context.isCancelled()) {
      ready.complete(null);
      return;
    }
    // gRPC would wait up to two minutes before it tries again, and has no setting for that.
    if (state == ConnectivityState.TRANSIENT_FAILURE && nextReconnect.isExpired()) {
      nextReconnect = Deadline.after(RECONNECT_MILLIS, MILLISECONDS);
      managed.resetConnectBackoff();
    }
    SOON.execute(() -> poll(ready, context, patience));
  }

  private static final class Answer<R> implements StreamObserver<R> {
    final CompletableFuture<R> future = new CompletableFuture<>();
    private R response;

    @Override
    public void onNext(R response) {
      this.response = response;
    }

    @Override
    public void onError(Throwable failure) {
      future.completeExceptionally(failure);
    }

    @Override
    public void onCompleted() {
      if (response == null) {
        onError(Duplex.UNFINISHED.asRuntimeException());
      } else {
        future.complete(response);
      }
    }
  }
}
