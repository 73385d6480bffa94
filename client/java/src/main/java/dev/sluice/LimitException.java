package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** Something is past one of the server's limits. */
public final class LimitException extends SluiceException {
  private static final long serialVersionUID = 1L;

  LimitException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
