"""Logs the warnings in reports, which a service would otherwise never see."""

import logging
import threading
from collections.abc import Iterable
from typing import cast

from sluice.v1 import report_pb2

# Past this many distinct warnings the oldest is forgotten, and may be logged again.
_REMEMBERED = 1000

_logger = logging.getLogger("sluice")
_lock = threading.Lock()
# Hashes, oldest first.
_logged: dict[int, None] = {}


def _is_new(line: str) -> bool:
    with _lock:
        if hash(line) in _logged:
            return False
        if len(_logged) == _REMEMBERED:
            del _logged[next(iter(_logged))]
        _logged[hash(line)] = None
        return True


def log_warnings(report: report_pb2.Report) -> None:
    """Logs each summary once for the process. A warning's message may quote records."""
    # mypy takes the generated stub's `Warning` for the built-in one.
    for warning in cast(Iterable[report_pb2.Warning], report.warnings):
        line = f"step {warning.step}: {warning.summary}" if warning.step else warning.summary
        if _is_new(line):
            _logger.warning("%s", line)
