package dev.sluice;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.sluice.v1.LogLine;
import dev.sluice.v1.Problem;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.List;
import java.util.Objects;

/**
 * A call that failed. Its message says what was wrong and where, and may quote a record.
 *
 * <p>An exception from your own source or handler is thrown as it is. A record that doesn't fit its
 * Java type, in either direction, is an {@link IllegalArgumentException}.
 */
public sealed class SluiceException extends RuntimeException
    permits CheckException,
        DeadlineException,
        DeniedException,
        InputException,
        LimitException,
        NotFoundException,
        PipelineException,
        RecordException,
        UnavailableException {
  private static final long serialVersionUID = 1L;

  private final Status.Code code;
  private final Problem problem;

  SluiceException(StatusRuntimeException cause, Problem problem) {
    super(
        Objects.requireNonNullElse(cause.getStatus().getDescription(), cause.getMessage()), cause);
    this.code = cause.getStatus().getCode();
    this.problem = problem;
  }

  /** Returns the gRPC status code. */
  public Status.Code code() {
    return code;
  }

  /** Returns the step as in the report, such as "2:map", or else "input", "output" or "". */
  public String step() {
    return problem.getStep();
  }

  /** Returns the record's place in the input, from 1, or 0 if no record is at fault. */
  public long position() {
    return problem.getPosition();
  }

  /** Returns the line in the pipeline or in JSON text, from 1, or else 0. */
  public long line() {
    return problem.getLine();
  }

  /** Returns the column in that line, from 1, or else 0. */
  public long column() {
    return problem.getColumn();
  }

  /** Returns the last lines that the data set's scripts logged, oldest first. */
  public List<LogLine> logs() {
    return problem.getLogsList();
  }

  static SluiceException of(Status status) {
    return of(status, new Metadata());
  }

  /** Takes any failure that has one of gRPC's exceptions among its causes. */
  static SluiceException of(Throwable failure) {
    return of(Status.fromThrowable(failure), Status.trailersFromThrowable(failure));
  }

  static SluiceException of(Status status, Metadata trailers) {
    StatusRuntimeException cause = status.asRuntimeException(trailers);
    Problem problem = problemIn(status, trailers);
    return switch (problem.getKind()) {
      case PROBLEM_KIND_PIPELINE -> new PipelineException(cause, problem);
      case PROBLEM_KIND_INPUT -> new InputException(cause, problem);
      case PROBLEM_KIND_RECORD -> new RecordException(cause, problem);
      case PROBLEM_KIND_NOT_FOUND -> new NotFoundException(cause, problem);
      case PROBLEM_KIND_CHECK -> new CheckException(cause, problem);
      case PROBLEM_KIND_DENIED -> new DeniedException(cause, problem);
      default ->
          switch (status.getCode()) {
            case RESOURCE_EXHAUSTED -> new LimitException(cause, problem);
            case UNAVAILABLE -> new UnavailableException(cause, problem);
            case DEADLINE_EXCEEDED -> new DeadlineException(cause, problem);
            default -> new SluiceException(cause, problem);
          };
    };
  }

  /** Leaves the thread marked as interrupted, as gRPC's blocking stubs do. */
  static SluiceException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return of(Status.CANCELLED.withDescription("the thread was interrupted").withCause(cause));
  }

  private static Problem problemIn(Status status, Metadata trailers) {
    try {
      for (Any detail : StatusProto.fromStatusAndTrailers(status, trailers).getDetailsList()) {
        if (detail.is(Problem.class)) {
          return detail.unpack(Problem.class);
        }
      }
    } catch (InvalidProtocolBufferException | IllegalArgumentException garbled) {
      // The status still says what went wrong.
    }
    return Problem.getDefaultInstance();
  }
}
