package dev.sluice;

import dev.sluice.v1.Problem;
import io.grpc.StatusRuntimeException;

/** The pipeline or its parameters are wrong. */
public final class PipelineException extends SluiceException {
  private static final long serialVersionUID = 1L;

  PipelineException(StatusRuntimeException cause, Problem problem) {
    super(cause, problem);
  }
}
