"""Why a call failed."""

from collections.abc import Sequence
from typing import Any

from sluice.v1 import problem_pb2, report_pb2


class SluiceError(Exception):
    """A failed call. `code` is its gRPC status, such as "INVALID_ARGUMENT".

    `step` is as in the report. `position` is the record's place in the input, and `line` and
    `column` are a place in the pipeline or in JSON text. They count from 1, and are 0 if unknown.
    `logs` has the last lines that the data set's scripts logged, oldest first.
    """

    code = "UNKNOWN"
    step = ""
    position = 0
    line = 0
    column = 0
    logs: Sequence[report_pb2.LogLine] = ()


class PipelineError(SluiceError):
    """The pipeline or its parameters are wrong."""


class InputError(SluiceError):
    """An input or a table is malformed."""


class RecordError(SluiceError):
    """A step could not process a record."""


class NotFoundError(SluiceError):
    """The pipeline's name is unknown, or a table was not sent."""


class CheckError(SluiceError):
    """One of the pipeline's checks is false."""


class DeniedError(SluiceError):
    """The server won't read or write a file at that path."""


class LimitError(SluiceError):
    """Something is past one of the server's limits."""


class UnavailableError(SluiceError):
    """The server can't be reached, or is shutting down. The same call may work later."""


class DeadlineError(SluiceError):
    """The call's timeout passed."""


_BY_KIND: dict[int, type[SluiceError]] = {
    problem_pb2.PROBLEM_KIND_PIPELINE: PipelineError,
    problem_pb2.PROBLEM_KIND_INPUT: InputError,
    problem_pb2.PROBLEM_KIND_RECORD: RecordError,
    problem_pb2.PROBLEM_KIND_NOT_FOUND: NotFoundError,
    problem_pb2.PROBLEM_KIND_CHECK: CheckError,
    problem_pb2.PROBLEM_KIND_DENIED: DeniedError,
}
_BY_CODE: dict[str, type[SluiceError]] = {
    "RESOURCE_EXHAUSTED": LimitError,
    "UNAVAILABLE": UnavailableError,
    "DEADLINE_EXCEEDED": DeadlineError,
}


def from_grpc(failure: Any) -> SluiceError:
    """The error for a grpc.RpcError."""
    problem = problem_pb2.Problem()
    for name, value in failure.trailing_metadata() or ():
        if name == "grpc-status-details-bin":
            for detail in problem_pb2.RichStatus.FromString(value).details:
                detail.Unpack(problem)
    return _error(problem, failure.code().name, failure.details())


def from_problem(problem: problem_pb2.Problem) -> SluiceError:
    """The error that a call would end with, for a problem that `check` lists."""
    codes: dict[int, str] = {
        problem_pb2.PROBLEM_KIND_NOT_FOUND: "NOT_FOUND",
        problem_pb2.PROBLEM_KIND_LIMIT: "RESOURCE_EXHAUSTED",
    }
    return _error(problem, codes.get(problem.kind, "INVALID_ARGUMENT"), problem.message)


def _error(problem: problem_pb2.Problem, code: str, message: str) -> SluiceError:
    error = _BY_KIND.get(problem.kind, _BY_CODE.get(code, SluiceError))(message)
    error.code = code
    error.step, error.position = problem.step, problem.position
    error.line, error.column = problem.line, problem.column
    error.logs = tuple(problem.logs)
    return error


def unfinished() -> SluiceError:
    return SluiceError("the call ended before the data set's report")


def closed() -> SluiceError:
    """Not the error that closed it, which was another data set's."""
    error = UnavailableError("the session is closed, as it is after any error; open another")
    error.code = "UNAVAILABLE"
    return error


def timed_out() -> SluiceError:
    error = DeadlineError("the data set's timeout passed, so the session is closed")
    error.code = "DEADLINE_EXCEEDED"
    return error


def needs_stream(error: SluiceError) -> bool:
    """Whether a unary call failed only because its response was too large for one message."""
    return isinstance(error, LimitError) and error.step == "output"
