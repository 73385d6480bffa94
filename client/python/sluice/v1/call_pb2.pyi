from sluice.v1 import pipeline_pb2 as _pipeline_pb2
from sluice.v1 import problem_pb2 as _problem_pb2
from sluice.v1 import record_pb2 as _record_pb2
from sluice.v1 import report_pb2 as _report_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
SCOPE_COUNTED: Scope
SCOPE_GLOBAL: Scope
SCOPE_KEYED: Scope
SCOPE_RANGED: Scope
SCOPE_RECORD: Scope
SCOPE_UNSPECIFIED: Scope
STEP_STATE_BOUNDED: StepState
STEP_STATE_NONE: StepState
STEP_STATE_OPAQUE: StepState
STEP_STATE_PER_KEY: StepState
STEP_STATE_PER_RECORD: StepState
STEP_STATE_UNSPECIFIED: StepState

class CheckRequest(_message.Message):
    __slots__ = ["job"]
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class CheckResponse(_message.Message):
    __slots__ = ["description", "outputs", "params", "problems", "required_params", "secret_params", "steps", "table_sources", "tables"]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_PARAMS_FIELD_NUMBER: _ClassVar[int]
    SECRET_PARAMS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    TABLE_SOURCES_FIELD_NUMBER: _ClassVar[int]
    description: str
    outputs: _containers.RepeatedScalarFieldContainer[str]
    params: _containers.RepeatedCompositeFieldContainer[_record_pb2.NamedValue]
    problems: _containers.RepeatedCompositeFieldContainer[_problem_pb2.Problem]
    required_params: _containers.RepeatedScalarFieldContainer[str]
    secret_params: _containers.RepeatedScalarFieldContainer[str]
    steps: _containers.RepeatedCompositeFieldContainer[StepSummary]
    table_sources: _containers.RepeatedScalarFieldContainer[str]
    tables: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, problems: _Optional[_Iterable[_Union[_problem_pb2.Problem, _Mapping]]] = ..., tables: _Optional[_Iterable[str]] = ..., params: _Optional[_Iterable[_Union[_record_pb2.NamedValue, _Mapping]]] = ..., outputs: _Optional[_Iterable[str]] = ..., steps: _Optional[_Iterable[_Union[StepSummary, _Mapping]]] = ..., table_sources: _Optional[_Iterable[str]] = ..., description: _Optional[str] = ..., required_params: _Optional[_Iterable[str]] = ..., secret_params: _Optional[_Iterable[str]] = ...) -> None: ...

class Checkpoint(_message.Message):
    __slots__ = ["clock", "ends_csv", "id", "idle", "save"]
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    ENDS_CSV_FIELD_NUMBER: _ClassVar[int]
    IDLE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SAVE_FIELD_NUMBER: _ClassVar[int]
    clock: str
    ends_csv: bool
    id: str
    idle: _containers.RepeatedScalarFieldContainer[str]
    save: bool
    def __init__(self, id: _Optional[str] = ..., save: bool = ..., clock: _Optional[str] = ..., ends_csv: bool = ..., idle: _Optional[_Iterable[str]] = ...) -> None: ...

class CsvFile(_message.Message):
    __slots__ = ["input_is_one_file", "name", "tabs"]
    INPUT_IS_ONE_FILE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TABS_FIELD_NUMBER: _ClassVar[int]
    input_is_one_file: bool
    name: str
    tabs: bool
    def __init__(self, name: _Optional[str] = ..., tabs: bool = ..., input_is_one_file: bool = ...) -> None: ...

class Flush(_message.Message):
    __slots__ = ["id"]
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class Job(_message.Message):
    __slots__ = ["csv_outputs", "definition", "descriptors", "encoding", "files", "name", "origin", "params", "params_json", "shard", "source", "sources", "trace", "types"]
    CSV_OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    DEFINITION_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTORS_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_JSON_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    csv_outputs: _containers.RepeatedCompositeFieldContainer[CsvFile]
    definition: _pipeline_pb2.Pipeline
    descriptors: bytes
    encoding: _record_pb2.Encoding
    files: _containers.RepeatedCompositeFieldContainer[OutputFile]
    name: str
    origin: str
    params: _record_pb2.Record
    params_json: str
    shard: Shard
    source: str
    sources: _containers.RepeatedCompositeFieldContainer[Source]
    trace: int
    types: _pipeline_pb2.Types
    def __init__(self, definition: _Optional[_Union[_pipeline_pb2.Pipeline, _Mapping]] = ..., source: _Optional[str] = ..., name: _Optional[str] = ..., params: _Optional[_Union[_record_pb2.Record, _Mapping]] = ..., params_json: _Optional[str] = ..., encoding: _Optional[_Union[_record_pb2.Encoding, str]] = ..., trace: _Optional[int] = ..., origin: _Optional[str] = ..., shard: _Optional[_Union[Shard, _Mapping]] = ..., types: _Optional[_Union[_pipeline_pb2.Types, _Mapping]] = ..., descriptors: _Optional[bytes] = ..., csv_outputs: _Optional[_Iterable[_Union[CsvFile, _Mapping]]] = ..., sources: _Optional[_Iterable[_Union[Source, _Mapping]]] = ..., files: _Optional[_Iterable[_Union[OutputFile, _Mapping]]] = ...) -> None: ...

class ListPipelinesRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListPipelinesResponse(_message.Message):
    __slots__ = ["pipelines", "tables"]
    PIPELINES_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    pipelines: _containers.RepeatedCompositeFieldContainer[PipelineSummary]
    tables: _containers.RepeatedCompositeFieldContainer[_report_pb2.TableReport]
    def __init__(self, pipelines: _Optional[_Iterable[_Union[PipelineSummary, _Mapping]]] = ..., tables: _Optional[_Iterable[_Union[_report_pb2.TableReport, _Mapping]]] = ...) -> None: ...

class MergeRequest(_message.Message):
    __slots__ = ["job", "reports"]
    JOB_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    job: Job
    reports: _containers.RepeatedCompositeFieldContainer[_report_pb2.Report]
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ..., reports: _Optional[_Iterable[_Union[_report_pb2.Report, _Mapping]]] = ...) -> None: ...

class MergeResponse(_message.Message):
    __slots__ = ["report"]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: _report_pb2.Report
    def __init__(self, report: _Optional[_Union[_report_pb2.Report, _Mapping]] = ...) -> None: ...

class OutputFile(_message.Message):
    __slots__ = ["format", "name", "path"]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    format: _record_pb2.FileFormat
    name: str
    path: str
    def __init__(self, name: _Optional[str] = ..., path: _Optional[str] = ..., format: _Optional[_Union[_record_pb2.FileFormat, str]] = ...) -> None: ...

class PipelineSummary(_message.Message):
    __slots__ = ["name", "plan", "version"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    plan: CheckResponse
    version: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[str] = ..., plan: _Optional[_Union[CheckResponse, _Mapping]] = ...) -> None: ...

class Shard(_message.Message):
    __slots__ = ["end_step", "first_step", "gives_partials", "number", "of_table", "records_before", "reports_tables", "takes_partials"]
    END_STEP_FIELD_NUMBER: _ClassVar[int]
    FIRST_STEP_FIELD_NUMBER: _ClassVar[int]
    GIVES_PARTIALS_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    OF_TABLE_FIELD_NUMBER: _ClassVar[int]
    RECORDS_BEFORE_FIELD_NUMBER: _ClassVar[int]
    REPORTS_TABLES_FIELD_NUMBER: _ClassVar[int]
    TAKES_PARTIALS_FIELD_NUMBER: _ClassVar[int]
    end_step: int
    first_step: int
    gives_partials: bool
    number: int
    of_table: bool
    records_before: int
    reports_tables: bool
    takes_partials: bool
    def __init__(self, first_step: _Optional[int] = ..., end_step: _Optional[int] = ..., number: _Optional[int] = ..., records_before: _Optional[int] = ..., of_table: bool = ..., reports_tables: bool = ..., gives_partials: bool = ..., takes_partials: bool = ...) -> None: ...

class Source(_message.Message):
    __slots__ = ["name", "table"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    table: str
    def __init__(self, name: _Optional[str] = ..., table: _Optional[str] = ...) -> None: ...

class StepSummary(_message.Message):
    __slots__ = ["gathers", "has_partials", "keys", "passes", "scope", "state", "step", "steps", "table"]
    GATHERS_FIELD_NUMBER: _ClassVar[int]
    HAS_PARTIALS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    PASSES_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    gathers: bool
    has_partials: bool
    keys: _containers.RepeatedScalarFieldContainer[str]
    passes: _containers.RepeatedScalarFieldContainer[str]
    scope: Scope
    state: StepState
    step: str
    steps: _containers.RepeatedCompositeFieldContainer[StepSummary]
    table: str
    def __init__(self, step: _Optional[str] = ..., scope: _Optional[_Union[Scope, str]] = ..., keys: _Optional[_Iterable[str]] = ..., gathers: bool = ..., table: _Optional[str] = ..., passes: _Optional[_Iterable[str]] = ..., has_partials: bool = ..., steps: _Optional[_Iterable[_Union[StepSummary, _Mapping]]] = ..., state: _Optional[_Union[StepState, str]] = ...) -> None: ...

class StreamRequest(_message.Message):
    __slots__ = ["batch", "checkpoint", "flush", "job", "state"]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    FLUSH_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    batch: _record_pb2.Batch
    checkpoint: Checkpoint
    flush: Flush
    job: Job
    state: bytes
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ..., batch: _Optional[_Union[_record_pb2.Batch, _Mapping]] = ..., flush: _Optional[_Union[Flush, _Mapping]] = ..., checkpoint: _Optional[_Union[Checkpoint, _Mapping]] = ..., state: _Optional[bytes] = ...) -> None: ...

class StreamResponse(_message.Message):
    __slots__ = ["batch", "report", "state"]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    batch: _record_pb2.Batch
    report: _report_pb2.Report
    state: bytes
    def __init__(self, batch: _Optional[_Union[_record_pb2.Batch, _Mapping]] = ..., report: _Optional[_Union[_report_pb2.Report, _Mapping]] = ..., state: _Optional[bytes] = ...) -> None: ...

class TransformRequest(_message.Message):
    __slots__ = ["inputs", "job"]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    inputs: _containers.RepeatedCompositeFieldContainer[_record_pb2.Batch]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[_record_pb2.Batch, _Mapping]]] = ...) -> None: ...

class TransformResponse(_message.Message):
    __slots__ = ["outputs", "report"]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    outputs: _containers.RepeatedCompositeFieldContainer[_record_pb2.Batch]
    report: _report_pb2.Report
    def __init__(self, outputs: _Optional[_Iterable[_Union[_record_pb2.Batch, _Mapping]]] = ..., report: _Optional[_Union[_report_pb2.Report, _Mapping]] = ...) -> None: ...

class StepState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Scope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
