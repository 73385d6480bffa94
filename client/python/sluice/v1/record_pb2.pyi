from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
ENCODING_CSV: Encoding
ENCODING_DOCUMENTS: Encoding
ENCODING_JSON: Encoding
ENCODING_MESSAGES: Encoding
ENCODING_RECORDS: Encoding
ENCODING_STRUCTS: Encoding
ENCODING_UNSPECIFIED: Encoding
FILE_FORMAT_CSV: FileFormat
FILE_FORMAT_JSON: FileFormat
FILE_FORMAT_JSONL: FileFormat
FILE_FORMAT_MESSAGE: FileFormat
FILE_FORMAT_MESSAGES: FileFormat
FILE_FORMAT_UNSPECIFIED: FileFormat

class Batch(_message.Message):
    __slots__ = ["continues", "csv", "documents", "file", "format", "json", "messages", "name", "origin", "places", "records", "source", "structs"]
    CONTINUES_FIELD_NUMBER: _ClassVar[int]
    CSV_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    STRUCTS_FIELD_NUMBER: _ClassVar[int]
    continues: bool
    csv: bytes
    documents: DocumentList
    file: str
    format: FileFormat
    json: bytes
    messages: MessageList
    name: str
    origin: str
    places: Places
    records: RecordList
    source: str
    structs: _struct_pb2.ListValue
    def __init__(self, name: _Optional[str] = ..., json: _Optional[bytes] = ..., documents: _Optional[_Union[DocumentList, _Mapping]] = ..., records: _Optional[_Union[RecordList, _Mapping]] = ..., structs: _Optional[_Union[_struct_pb2.ListValue, _Mapping]] = ..., messages: _Optional[_Union[MessageList, _Mapping]] = ..., csv: _Optional[bytes] = ..., file: _Optional[str] = ..., continues: bool = ..., origin: _Optional[str] = ..., places: _Optional[_Union[Places, _Mapping]] = ..., source: _Optional[str] = ..., format: _Optional[_Union[FileFormat, str]] = ...) -> None: ...

class DocumentList(_message.Message):
    __slots__ = ["documents"]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    documents: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, documents: _Optional[_Iterable[bytes]] = ...) -> None: ...

class MessageList(_message.Message):
    __slots__ = ["messages"]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, messages: _Optional[_Iterable[bytes]] = ...) -> None: ...

class NamedValue(_message.Message):
    __slots__ = ["name", "value"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: Value
    def __init__(self, value: _Optional[_Union[Value, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class Places(_message.Message):
    __slots__ = ["keys", "orders", "positions"]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    ORDERS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedScalarFieldContainer[bytes]
    orders: _containers.RepeatedScalarFieldContainer[bytes]
    positions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, positions: _Optional[_Iterable[int]] = ..., orders: _Optional[_Iterable[bytes]] = ..., keys: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Record(_message.Message):
    __slots__ = ["fields"]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedCompositeFieldContainer[NamedValue]
    def __init__(self, fields: _Optional[_Iterable[_Union[NamedValue, _Mapping]]] = ...) -> None: ...

class RecordList(_message.Message):
    __slots__ = ["records"]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[Record]
    def __init__(self, records: _Optional[_Iterable[_Union[Record, _Mapping]]] = ...) -> None: ...

class Value(_message.Message):
    __slots__ = ["bool_value", "decimal_value", "double_value", "int_value", "list_value", "null_value", "record_value", "string_value"]
    BOOL_VALUE_FIELD_NUMBER: _ClassVar[int]
    DECIMAL_VALUE_FIELD_NUMBER: _ClassVar[int]
    DOUBLE_VALUE_FIELD_NUMBER: _ClassVar[int]
    INT_VALUE_FIELD_NUMBER: _ClassVar[int]
    LIST_VALUE_FIELD_NUMBER: _ClassVar[int]
    NULL_VALUE_FIELD_NUMBER: _ClassVar[int]
    RECORD_VALUE_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    bool_value: bool
    decimal_value: str
    double_value: float
    int_value: int
    list_value: ValueList
    null_value: _struct_pb2.NullValue
    record_value: Record
    string_value: str
    def __init__(self, null_value: _Optional[_Union[_struct_pb2.NullValue, str]] = ..., bool_value: bool = ..., int_value: _Optional[int] = ..., double_value: _Optional[float] = ..., decimal_value: _Optional[str] = ..., string_value: _Optional[str] = ..., list_value: _Optional[_Union[ValueList, _Mapping]] = ..., record_value: _Optional[_Union[Record, _Mapping]] = ...) -> None: ...

class ValueList(_message.Message):
    __slots__ = ["values"]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class FileFormat(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
