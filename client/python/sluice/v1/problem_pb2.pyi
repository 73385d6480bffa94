from google.protobuf import any_pb2 as _any_pb2
from sluice.v1 import report_pb2 as _report_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
PROBLEM_KIND_CHECK: ProblemKind
PROBLEM_KIND_DENIED: ProblemKind
PROBLEM_KIND_INPUT: ProblemKind
PROBLEM_KIND_LIMIT: ProblemKind
PROBLEM_KIND_NOT_FOUND: ProblemKind
PROBLEM_KIND_ORDER: ProblemKind
PROBLEM_KIND_PIPELINE: ProblemKind
PROBLEM_KIND_RECORD: ProblemKind
PROBLEM_KIND_UNSPECIFIED: ProblemKind

class Problem(_message.Message):
    __slots__ = ["column", "kind", "line", "logs", "message", "position", "step", "trace"]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LINE_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    column: int
    kind: ProblemKind
    line: int
    logs: _containers.RepeatedCompositeFieldContainer[_report_pb2.LogLine]
    message: str
    position: int
    step: str
    trace: _containers.RepeatedCompositeFieldContainer[TraceLine]
    def __init__(self, kind: _Optional[_Union[ProblemKind, str]] = ..., message: _Optional[str] = ..., step: _Optional[str] = ..., position: _Optional[int] = ..., line: _Optional[int] = ..., column: _Optional[int] = ..., trace: _Optional[_Iterable[_Union[TraceLine, _Mapping]]] = ..., logs: _Optional[_Iterable[_Union[_report_pb2.LogLine, _Mapping]]] = ...) -> None: ...

class RichStatus(_message.Message):
    __slots__ = ["code", "details", "message"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    details: _containers.RepeatedCompositeFieldContainer[_any_pb2.Any]
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., details: _Optional[_Iterable[_Union[_any_pb2.Any, _Mapping]]] = ...) -> None: ...

class TraceLine(_message.Message):
    __slots__ = ["json", "step"]
    JSON_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    json: str
    step: str
    def __init__(self, step: _Optional[str] = ..., json: _Optional[str] = ...) -> None: ...

class ProblemKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
