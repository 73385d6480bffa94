"""What the peers that speak SQL share."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path


def with_sources(query: str, files: Iterable[str], reader: Callable[[str], str]) -> str:
    """Makes each file's stem after FROM or JOIN the call that `reader` gives for it."""
    for file in files:
        name = Path(file).stem
        query = re.sub(rf"\b(FROM|JOIN) {name}\b", rf"\1 {reader(file)} AS {name}", query)
    return query
