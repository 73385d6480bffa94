from sluice.v1 import record_pb2 as _record_pb2
from sluice.v1 import steps_pb2 as _steps_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

COLUMN_TYPE_BOOLEAN: ColumnType
COLUMN_TYPE_JSON: ColumnType
COLUMN_TYPE_NUMBER: ColumnType
COLUMN_TYPE_TEXT: ColumnType
COLUMN_TYPE_UNSPECIFIED: ColumnType
DESCRIPTOR: _descriptor.FileDescriptor
FORMULAS_ESCAPE: Formulas
FORMULAS_KEEP: Formulas
FORMULAS_UNSPECIFIED: Formulas
ON_ERROR_FAIL: OnError
ON_ERROR_REJECT: OnError
ON_ERROR_UNSPECIFIED: OnError
QUOTE_DOUBLE: Quote
QUOTE_NONE: Quote
QUOTE_UNSPECIFIED: Quote

class Csv(_message.Message):
    __slots__ = ["columns", "comment", "decimal", "encoding", "header", "nulls", "output", "quote", "separator", "skip", "tables"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    DECIMAL_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    NULLS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    QUOTE_FIELD_NUMBER: _ClassVar[int]
    SEPARATOR_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    columns: _containers.RepeatedCompositeFieldContainer[NamedColumn]
    comment: str
    decimal: str
    encoding: str
    header: _containers.RepeatedScalarFieldContainer[str]
    nulls: _containers.RepeatedScalarFieldContainer[str]
    output: CsvOutput
    quote: Quote
    separator: str
    skip: int
    tables: _containers.RepeatedCompositeFieldContainer[NamedCsv]
    def __init__(self, columns: _Optional[_Iterable[_Union[NamedColumn, _Mapping]]] = ..., separator: _Optional[str] = ..., decimal: _Optional[str] = ..., skip: _Optional[int] = ..., header: _Optional[_Iterable[str]] = ..., encoding: _Optional[str] = ..., tables: _Optional[_Iterable[_Union[NamedCsv, _Mapping]]] = ..., output: _Optional[_Union[CsvOutput, _Mapping]] = ..., quote: _Optional[_Union[Quote, str]] = ..., comment: _Optional[str] = ..., nulls: _Optional[_Iterable[str]] = ...) -> None: ...

class CsvOutput(_message.Message):
    __slots__ = ["bom", "decimal", "formulas", "header", "separator"]
    BOM_FIELD_NUMBER: _ClassVar[int]
    DECIMAL_FIELD_NUMBER: _ClassVar[int]
    FORMULAS_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    SEPARATOR_FIELD_NUMBER: _ClassVar[int]
    bom: bool
    decimal: str
    formulas: Formulas
    header: _containers.RepeatedScalarFieldContainer[str]
    separator: str
    def __init__(self, header: _Optional[_Iterable[str]] = ..., separator: _Optional[str] = ..., decimal: _Optional[str] = ..., bom: bool = ..., formulas: _Optional[_Union[Formulas, str]] = ...) -> None: ...

class NamedColumn(_message.Message):
    __slots__ = ["name", "type"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: ColumnType
    def __init__(self, type: _Optional[_Union[ColumnType, str]] = ..., name: _Optional[str] = ...) -> None: ...

class NamedCsv(_message.Message):
    __slots__ = ["csv", "name"]
    CSV_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    csv: Csv
    name: str
    def __init__(self, csv: _Optional[_Union[Csv, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class NamedTable(_message.Message):
    __slots__ = ["name", "table"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    table: Table
    def __init__(self, table: _Optional[_Union[Table, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class NamedType(_message.Message):
    __slots__ = ["name", "type"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    def __init__(self, type: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Pipeline(_message.Message):
    __slots__ = ["checks", "csv", "description", "on_error", "params", "required_params", "steps", "strict", "tables", "types"]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    CSV_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ON_ERROR_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_PARAMS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STRICT_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    checks: _containers.RepeatedScalarFieldContainer[str]
    csv: Csv
    description: str
    on_error: OnError
    params: _containers.RepeatedCompositeFieldContainer[_record_pb2.NamedValue]
    required_params: _containers.RepeatedScalarFieldContainer[str]
    steps: _containers.RepeatedCompositeFieldContainer[_steps_pb2.Step]
    strict: bool
    tables: _containers.RepeatedCompositeFieldContainer[NamedTable]
    types: Types
    def __init__(self, steps: _Optional[_Iterable[_Union[_steps_pb2.Step, _Mapping]]] = ..., on_error: _Optional[_Union[OnError, str]] = ..., params: _Optional[_Iterable[_Union[_record_pb2.NamedValue, _Mapping]]] = ..., tables: _Optional[_Iterable[_Union[NamedTable, _Mapping]]] = ..., checks: _Optional[_Iterable[str]] = ..., strict: bool = ..., types: _Optional[_Union[Types, _Mapping]] = ..., description: _Optional[str] = ..., required_params: _Optional[_Iterable[str]] = ..., csv: _Optional[_Union[Csv, _Mapping]] = ...) -> None: ...

class Table(_message.Message):
    __slots__ = ["rows", "steps"]
    FROM_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[_record_pb2.Record]
    steps: _containers.RepeatedCompositeFieldContainer[_steps_pb2.Step]
    def __init__(self, rows: _Optional[_Iterable[_Union[_record_pb2.Record, _Mapping]]] = ..., steps: _Optional[_Iterable[_Union[_steps_pb2.Step, _Mapping]]] = ..., **kwargs) -> None: ...

class Types(_message.Message):
    __slots__ = ["input", "output", "outputs", "tables"]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    input: str
    output: str
    outputs: _containers.RepeatedCompositeFieldContainer[NamedType]
    tables: _containers.RepeatedCompositeFieldContainer[NamedType]
    def __init__(self, input: _Optional[str] = ..., output: _Optional[str] = ..., tables: _Optional[_Iterable[_Union[NamedType, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[NamedType, _Mapping]]] = ...) -> None: ...

class OnError(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Quote(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class ColumnType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Formulas(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
