package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/**
 * The server can't be reached or is shutting down, or the session is closed. The same data set may
 * work later.
 */
public final class UnavailableException extends SluiceException {
  private static final long serialVersionUID = 1L;

  UnavailableException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
