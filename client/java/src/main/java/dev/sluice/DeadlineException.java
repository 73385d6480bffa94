package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** The call's timeout passed. */
public final class DeadlineException extends SluiceException {
  private static final long serialVersionUID = 1L;

  DeadlineException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
