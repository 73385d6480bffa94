"""Fails if a file in server/ includes a header that its layer may not use, or a folder is full."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SERVER = Path(__file__).resolve().parent.parent / "server"
LAYERS = re.findall(r"^sluice_layer\(([\w/]+)", (SERVER / "CMakeLists.txt").read_text(), re.M)
WITH_GRPC = ("rpc", "cli", "playground")
MOST_FILES = 40


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(f"{layer}/")), None)


def faults() -> Iterator[str]:
    for path in sorted(SERVER.rglob("*")):
        if path.is_dir() and sum(part.is_file() for part in path.iterdir()) > MOST_FILES:
            yield f"{path} has more than {MOST_FILES} files"
        if path.suffix not in (".h", ".cc"):
            continue
        layer = layer_of(str(path.relative_to(SERVER)))
        if layer is None:
            yield f"{path} is in no layer"
            continue
        for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
            is_grpc = header.startswith(("grpc/", "grpcpp/")) and layer not in WITH_GRPC
            if is_grpc or layer_of(header) in LAYERS[LAYERS.index(layer) + 1 :]:
                yield f"{path}: {layer}/ may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
