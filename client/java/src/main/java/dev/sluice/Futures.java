package dev.sluice;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Gives callers futures whose {@code exceptionally} sees the failure itself, not a wrapper. */
final class Futures {
  private Futures() {}

  /** Completes {@code result} when {@code work} is done, and returns it. */
  static <R> CompletableFuture<R> relay(
      CompletableFuture<?> work, CompletableFuture<R> result, Supplier<R> outcome) {
    work.whenComplete(
        (ignored, failure) -> {
          if (failure == null) {
            result.complete(outcome.get());
          } else {
            result.completeExceptionally(
                failure instanceof CompletionException ? failure.getCause() : failure);
          }
        });
    return result;
  }

  /** Returns the outcome of a {@link Connection#call}. Cancelling it cancels that call. */
  static <R> CompletableFuture<R> ofCall(CompletableFuture<R> call) {
    CompletableFuture<R> result = new CompletableFuture<>();
    result.whenComplete((response, failure) -> call.cancel(true));
    CompletableFuture<R> work =
        call.exceptionally(
            failure -> {
              throw SluiceException.of(failure);
            });
    return relay(work, result, call::join);
  }
}
