package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** One of the pipeline's checks is false. */
public final class CheckException extends SluiceException {
  private static final long serialVersionUID = 1L;

  CheckException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
