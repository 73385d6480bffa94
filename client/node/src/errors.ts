/** A failed call. */
export class SluiceError extends Error {
  override name = this.constructor.name;
  /** Its gRPC status, such as "INVALID_ARGUMENT". */
  code = "UNKNOWN";
  /** As in the report, or empty. */
  step = "";
  /** The record's place in the input, from 1, or 0. */
  position = 0;
  /** The place in the pipeline or in JSON text, from 1, or 0. */
  line = 0;
  column = 0;
  /** The last lines that the data set's scripts logged, oldest first. */
  logs: { step: string; position: number; text: string }[] = [];
}

/** The pipeline or its parameters are wrong. */
export class PipelineError extends SluiceError {}
/** An input or a table is malformed. */
export class InputError extends SluiceError {}
/** A step could not process a record. */
export class RecordError extends SluiceError {}
/** The pipeline's name is unknown, or a table was not sent. */
export class NotFoundError extends SluiceError {}
/** One of the pipeline's checks is false. */
export class CheckError extends SluiceError {}
/** The server won't read or write a file at that path. */
export class DeniedError extends SluiceError {}
/** Something is past one of the server's limits. */
export class LimitError extends SluiceError {}
/** The server can't be reached, or is shutting down. The same call may work later. */
export class UnavailableError extends SluiceError {}
/** The call's timeout passed. */
export class DeadlineError extends SluiceError {}
