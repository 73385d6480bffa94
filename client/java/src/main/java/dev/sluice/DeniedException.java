package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** The server won't read or write a file at that path. */
public final class DeniedException extends SluiceException {
  private static final long serialVersionUID = 1L;

  DeniedException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
