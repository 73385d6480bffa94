"""The caller's own protobuf messages: which types a call has, and their descriptors."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import Message

from sluice._csv import Csv
from sluice.v1 import call_pb2, record_pb2

# A generated class, or the full name of one of the server's own types.
Type = type[Message] | str
# A generated class, `bytes` for each record's JSON, unparsed, or `Csv`.
ResultType = type[Message] | type[bytes] | type[Csv]


@dataclass(frozen=True)
class Types:
    """The types that the records themselves don't show."""

    # For serialized messages, and for inputs that may be empty.
    input: Type | None = None
    tables: Mapping[str, Type] = field(default_factory=dict)
    # Of named outputs.
    outputs: Mapping[str, type[Message]] = field(default_factory=dict)
    # Such as those inside an `Any`.
    others: Sequence[type[Message]] = ()


def _extenders(types: Iterable[Any]) -> Iterable[FileDescriptor]:
    for descriptor in types:
        if descriptor.is_extendable:
            yield from (each.file for each in descriptor.file.pool.FindAllExtensions(descriptor))
        yield from _extenders(descriptor.nested_types)


@functools.lru_cache(maxsize=256)
def _descriptors(roots: tuple[FileDescriptor, ...]) -> bytes:
    """Those files, their imports and the files that extend them. The server has the well-known."""
    files: dict[str, bytes] = {}
    waiting = list(roots)
    while waiting:
        file = waiting.pop()
        if file.name not in files and not file.name.startswith("google/protobuf/"):
            files[file.name] = file.serialized_pb
            waiting += [*file.dependencies, *_extenders(file.message_types_by_name.values())]
    # On the wire, this is a FileDescriptorSet.
    return record_pb2.MessageList(messages=files.values()).SerializeToString()


def _name(type_: Type) -> str:
    return type_ if isinstance(type_, str) else str(type_.DESCRIPTOR.full_name)


class CallTypes:
    """The types of one call, by input and by output. The main ones' name is empty."""

    def __init__(self, result_type: ResultType | None = None, types: Types | None = None):
        types = types or Types()
        self.keeps_json = result_type is bytes
        self._wants_csv = result_type is Csv
        self.inputs = {**types.tables, **({"": types.input} if types.input else {})}
        self.outputs = dict(types.outputs)
        if result_type and not issubclass(result_type, bytes | Csv):
            if not issubclass(result_type, Message):
                raise TypeError("`result_type` must be a generated message class, `bytes` or `Csv`")
            self.outputs[""] = result_type
        elif types.outputs:
            raise TypeError("named outputs come as messages only if `result_type` is a message")
        self._others = types.others
        self._is_sent = False

    def __bool__(self) -> bool:
        return bool(self.inputs or self.outputs)

    def see(self, name: str, record: object) -> None:
        """Takes an input's type from one of its records."""
        if not isinstance(record, Message) or self.inputs.get(name) is type(record):
            return
        known, found = self.inputs.get(name), _name(type(record))
        if known is None and self._is_sent:
            raise TypeError(f"the call began before any {found} was seen; name it in `types`")
        if known is not None and _name(known) != found:
            raise TypeError(f"a {found} is not a {_name(known)}")
        self.inputs.setdefault(name, type(record))

    def sent_with(self, job: call_pb2.Job) -> call_pb2.Job:
        """Adds the types to the job. No input can gain one after this."""
        self._is_sent = True
        if self._wants_csv:
            job.encoding = record_pb2.ENCODING_CSV
        if not (self or self._others):
            return job
        job.ClearField("types")
        for types, main, named in (
            (self.inputs, "input", job.types.tables),
            (self.outputs, "output", job.types.outputs),
        ):
            for name, type_ in types.items():
                if name:
                    named.add(name=name, type=_name(type_))
                else:
                    setattr(job.types, main, _name(type_))
        classes = [*self.inputs.values(), *self.outputs.values(), *self._others]
        job.descriptors = _descriptors(
            tuple(each.DESCRIPTOR.file for each in classes if not isinstance(each, str))
        )
        if self.outputs:
            job.encoding = record_pb2.ENCODING_MESSAGES
        return job
