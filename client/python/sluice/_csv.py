"""CSV as an input, a table or the results."""

import os
from dataclasses import dataclass
from typing import BinaryIO


@dataclass(frozen=True)
class Csv:
    """A file of CSV, for the input or a table: its bytes, the file opened as binary, or its path.

    As a `result_type`, the class itself asks for CSV. The main output is then pieces of bytes with
    whole rows, which together are the file.
    """

    content: bytes | bytearray | BinaryIO | os.PathLike[str]
