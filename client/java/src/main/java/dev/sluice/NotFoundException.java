package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** The pipeline's name is unknown, or a table was not sent. */
public final class NotFoundException extends SluiceException {
  private static final long serialVersionUID = 1L;

  NotFoundException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
