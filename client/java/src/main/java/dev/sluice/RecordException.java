package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** A step could not process a record. */
public final class RecordException extends SluiceException {
  private static final long serialVersionUID = 1L;

  RecordException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
