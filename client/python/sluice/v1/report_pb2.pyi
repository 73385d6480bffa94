from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class FileReport(_message.Message):
    __slots__ = ["bytes", "name", "path"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    bytes: int
    name: str
    path: str
    def __init__(self, name: _Optional[str] = ..., path: _Optional[str] = ..., bytes: _Optional[int] = ...) -> None: ...

class LogLine(_message.Message):
    __slots__ = ["position", "step", "text"]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    position: int
    step: str
    text: str
    def __init__(self, step: _Optional[str] = ..., position: _Optional[int] = ..., text: _Optional[str] = ...) -> None: ...

class OutputReport(_message.Message):
    __slots__ = ["name", "records"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    records: int
    def __init__(self, name: _Optional[str] = ..., records: _Optional[int] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ["files", "id", "logs", "open", "outputs", "records_in", "records_out", "rejected", "rejected_input", "rejected_output", "sightings", "steps", "tables", "totals", "version", "warnings"]
    FILES_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_IN_FIELD_NUMBER: _ClassVar[int]
    RECORDS_OUT_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    REJECTED_INPUT_FIELD_NUMBER: _ClassVar[int]
    REJECTED_OUTPUT_FIELD_NUMBER: _ClassVar[int]
    SIGHTINGS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[FileReport]
    id: str
    logs: _containers.RepeatedCompositeFieldContainer[LogLine]
    open: bool
    outputs: _containers.RepeatedCompositeFieldContainer[OutputReport]
    records_in: int
    records_out: int
    rejected: int
    rejected_input: int
    rejected_output: int
    sightings: _containers.RepeatedCompositeFieldContainer[Sighting]
    steps: _containers.RepeatedCompositeFieldContainer[StepReport]
    tables: _containers.RepeatedCompositeFieldContainer[TableReport]
    totals: _containers.RepeatedCompositeFieldContainer[Total]
    version: str
    warnings: _containers.RepeatedCompositeFieldContainer[Warning]
    def __init__(self, id: _Optional[str] = ..., records_in: _Optional[int] = ..., records_out: _Optional[int] = ..., rejected: _Optional[int] = ..., rejected_input: _Optional[int] = ..., rejected_output: _Optional[int] = ..., steps: _Optional[_Iterable[_Union[StepReport, _Mapping]]] = ..., tables: _Optional[_Iterable[_Union[TableReport, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[OutputReport, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[Warning, _Mapping]]] = ..., totals: _Optional[_Iterable[_Union[Total, _Mapping]]] = ..., logs: _Optional[_Iterable[_Union[LogLine, _Mapping]]] = ..., version: _Optional[str] = ..., sightings: _Optional[_Iterable[_Union[Sighting, _Mapping]]] = ..., open: bool = ..., files: _Optional[_Iterable[_Union[FileReport, _Mapping]]] = ...) -> None: ...

class Sighting(_message.Message):
    __slots__ = ["count", "hint", "position", "probe", "saw_usual"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    SAW_USUAL_FIELD_NUMBER: _ClassVar[int]
    count: int
    hint: str
    position: int
    probe: int
    saw_usual: bool
    def __init__(self, probe: _Optional[int] = ..., saw_usual: bool = ..., count: _Optional[int] = ..., position: _Optional[int] = ..., hint: _Optional[str] = ...) -> None: ...

class StepReport(_message.Message):
    __slots__ = ["clock", "duplicates", "filtered", "held", "operation", "peak_memory_bytes", "records_in", "records_out", "rejected", "spilled_bytes", "step", "time", "trace", "unmatched", "used", "waits_for"]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    FILTERED_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    PEAK_MEMORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    RECORDS_IN_FIELD_NUMBER: _ClassVar[int]
    RECORDS_OUT_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    SPILLED_BYTES_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    UNMATCHED_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    WAITS_FOR_FIELD_NUMBER: _ClassVar[int]
    clock: str
    duplicates: int
    filtered: int
    held: int
    operation: str
    peak_memory_bytes: int
    records_in: int
    records_out: int
    rejected: int
    spilled_bytes: int
    step: str
    time: _duration_pb2.Duration
    trace: _containers.RepeatedScalarFieldContainer[str]
    unmatched: int
    used: int
    waits_for: str
    def __init__(self, step: _Optional[str] = ..., records_in: _Optional[int] = ..., records_out: _Optional[int] = ..., used: _Optional[int] = ..., filtered: _Optional[int] = ..., unmatched: _Optional[int] = ..., duplicates: _Optional[int] = ..., rejected: _Optional[int] = ..., time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., peak_memory_bytes: _Optional[int] = ..., spilled_bytes: _Optional[int] = ..., operation: _Optional[str] = ..., trace: _Optional[_Iterable[str]] = ..., held: _Optional[int] = ..., clock: _Optional[str] = ..., waits_for: _Optional[str] = ...) -> None: ...

class TableReport(_message.Message):
    __slots__ = ["name", "rows", "steps", "version"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    rows: int
    steps: _containers.RepeatedCompositeFieldContainer[StepReport]
    version: str
    def __init__(self, name: _Optional[str] = ..., rows: _Optional[int] = ..., steps: _Optional[_Iterable[_Union[StepReport, _Mapping]]] = ..., version: _Optional[str] = ...) -> None: ...

class Total(_message.Message):
    __slots__ = ["json", "name"]
    JSON_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    json: str
    name: str
    def __init__(self, name: _Optional[str] = ..., json: _Optional[str] = ...) -> None: ...

class Warning(_message.Message):
    __slots__ = ["count", "message", "position", "step", "summary"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    count: int
    message: str
    position: int
    step: str
    summary: str
    def __init__(self, message: _Optional[str] = ..., step: _Optional[str] = ..., count: _Optional[int] = ..., position: _Optional[int] = ..., summary: _Optional[str] = ...) -> None: ...
