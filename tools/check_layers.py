"""Fails if a file in server/ includes a header that its layer may not use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SERVER = Path(__file__).resolve().parent.parent / "server"
LAYERS = re.findall(r"^sluice_layer\((\w+)", (SERVER / "CMakeLists.txt").read_text(), re.M)


def faults() -> Iterator[str]:
    for rank, layer in enumerate(LAYERS):
        forbidden = {*LAYERS[rank + 1 :], *([] if layer in ("rpc", "cli") else ["grpc", "grpcpp"])}
        for path in sorted((SERVER / layer).rglob("*.*")):
            for folder in re.findall(r'^#include ["<](\w+)/', path.read_text(), re.M):
                if folder in forbidden:
                    yield f"{path}: {layer}/ may not include {folder}/"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
