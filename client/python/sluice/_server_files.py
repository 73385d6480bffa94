"""Files that the server reads and writes itself."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sluice.v1 import call_pb2, record_pb2

_FORMATS = {
    None: record_pb2.FILE_FORMAT_UNSPECIFIED,
    "jsonl": record_pb2.FILE_FORMAT_JSONL,
    "json": record_pb2.FILE_FORMAT_JSON,
    "csv": record_pb2.FILE_FORMAT_CSV,
    "messages": record_pb2.FILE_FORMAT_MESSAGES,
    "message": record_pb2.FILE_FORMAT_MESSAGE,
}


@dataclass(frozen=True)
class ServerFile:
    """A file that the server reads as the input or a table, or writes as one of `server_outputs`.

    The path is absolute, as the server sees it, and beneath one of its `--read-files` or
    `--write-files`. Its ending gives the compression, and the format unless you do. To read a file
    of messages, name their type in `types` or in the pipeline.
    """

    path: str | os.PathLike[str]
    format: Literal["jsonl", "json", "csv", "messages", "message"] | None = None

    def __post_init__(self) -> None:
        if self.format not in _FORMATS:
            known = ", ".join(filter(None, _FORMATS))
            raise ValueError(f"{self.format!r} is not a file format; use one of {known}")


# By output. The main one's name is empty.
ServerOutputs = Mapping[str, str | os.PathLike[str] | ServerFile]


def file_batch(name: str, source: str, file: ServerFile) -> record_pb2.Batch:
    return record_pb2.Batch(
        name=name, source=source, file=os.fspath(file.path), format=_FORMATS[file.format]
    )


def output_files(outputs: ServerOutputs) -> list[call_pb2.OutputFile]:
    if not isinstance(outputs, Mapping):
        raise TypeError('`server_outputs` takes a dict, such as {"": path} for the main output')
    files = []
    for name, target in outputs.items():
        file = target if isinstance(target, ServerFile) else ServerFile(target)
        files.append(
            call_pb2.OutputFile(name=name, path=os.fspath(file.path), format=_FORMATS[file.format])
        )
    return files
