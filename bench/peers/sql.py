"""What the peers that speak SQL share."""

import re
from collections.abc import Iterable
from pathlib import Path


def with_sources(query: str, files: Iterable[str], reader: str) -> str:
    """Makes each file's stem after FROM or JOIN a call of `reader`, which has {} for the file."""
    for file in files:
        name = Path(file).stem
        query = re.sub(rf"\b(FROM|JOIN) {name}\b", rf"\1 {reader.format(file)} AS {name}", query)
    return query
