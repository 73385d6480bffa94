"""Spark skips a file or folder whose name starts with `_` or `.`, even one that it was asked for."""

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote, urlsplit

from pyspark.sql import SparkSession

from sluice._errors import InputError

# Hidden files, and what Hadoop's and Spark's writers leave beside their output.
_NO_DATA = re.compile(r"\..*|_SUCCESS|_temporary|_spark_metadata|_(started|committed)_.*")


def refuse_skipped_files(spark: SparkSession, path: str, read_files: Iterable[str]) -> None:
    """Raises if there is data at `path`, at any depth, that isn't among the URLs `read_files`."""
    read = {unquote(urlsplit(url).path) for url in read_files}
    pattern = spark._jvm.org.apache.hadoop.fs.Path(path)
    files = pattern.getFileSystem(spark._jsc.hadoopConfiguration())

    def visit(status: Any, named: str = "") -> None:
        place = status.getPath().toUri().getPath()
        name = os.path.basename(place)
        if place in read or (name != named and _NO_DATA.fullmatch(name)):
            return
        if status.isDirectory():
            for child in files.listStatus(status.getPath()):
                visit(child)
        elif status.getLen() > 0:
            raise InputError(
                f"Spark would skip {status.getPath()} for its name or its folder's; rename that"
            )

    for status in files.globStatus(pattern) or ():
        visit(status, named=pattern.getName())
