package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** An input or a table is malformed. */
public final class InputException extends SluiceException {
  private static final long serialVersionUID = 1L;

  InputException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
