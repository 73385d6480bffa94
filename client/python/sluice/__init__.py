"""The Python client of Sluice.

>>> sluice.Client().transform("- filter: total > 100", [{"total": 250}, {"total": 40}]).records
[{'total': 250}]
"""

from sluice._async_client import AsyncClient, AsyncResults, AsyncSession
from sluice._client import Client, Results, Session
from sluice._connection import Tls
from sluice._csv import Csv
from sluice._errors import (
    CheckError,
    DeadlineError,
    DeniedError,
    InputError,
    LimitError,
    NotFoundError,
    PipelineError,
    RecordError,
    SluiceError,
    UnavailableError,
)
from sluice._messages import Pipeline, Record, Records, Result
from sluice._server_files import ServerFile
from sluice._sources import BySource, Source
from sluice._types import Types

__all__ = [
    "AsyncClient",
    "AsyncResults",
    "AsyncSession",
    "BySource",
    "CheckError",
    "Client",
    "Csv",
    "DeadlineError",
    "DeniedError",
    "InputError",
    "LimitError",
    "NotFoundError",
    "Pipeline",
    "PipelineError",
    "Record",
    "RecordError",
    "Records",
    "Result",
    "Results",
    "ServerFile",
    "Session",
    "SluiceError",
    "Source",
    "Tls",
    "Types",
    "UnavailableError",
]
