"""The caller's data as numbered JSON texts."""

import os
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as f

from sluice._errors import InputError
from sluice.spark._skipped_files import refuse_skipped_files
from sluice.spark._task import Kind


@dataclass(frozen=True)
class JsonText:
    """A DataFrame with one column, of text or binary, that holds a record's JSON in each row."""

    frame: DataFrame


# A path is that of JSON Lines: a file, a folder or a pattern, as Spark reads them.
Data: TypeAlias = DataFrame | JsonText | str | os.PathLike[str]

# Spark's defaults leave out nulls, and cut times to milliseconds.
_TO_JSON = {
    "ignoreNullFields": "false",
    "timeZone": "UTC",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


# A line of JSON that is spread over lines, or of an array. Its neighbours could pass for records.
_NOT_JSON_LINES = r"^\s*(\[\s*(\{|\]?\s*$)|\{\s*$|[\]}][\]},\s]*$)"


@dataclass(frozen=True)
class Input:
    # With the columns of a task's rows.
    rows: DataFrame
    records: int
    size: int
    partitions: int
    # Whether the partitions, one after another, have the records in order.
    is_in_order: bool
    # The position of each file's first record.
    files: dict[str, int]

    def place(self, position: int) -> str:
        """Where in its file a record is, if it has one."""
        for file, first in reversed(self.files.items()):
            if first <= position:
                return f"record {position - first + 1} of {file}"
        return ""


def read(spark: SparkSession, data: Data, keep: Callable[[DataFrame], DataFrame]) -> Input:
    """Numbers the records without moving them. `keep` persists a DataFrame."""
    # A block is a run of records in one partition, with ids that follow each other.
    # The token keeps Spark from taking another run's cache for this one's.
    marks = {"id": f.monotonically_increasing_id(), "token": f.lit(secrets.randbits(63))}
    texts = keep(_blocks(spark, data).withColumns(marks))
    texts = texts.withColumn("partition", f.spark_partition_id())
    blocks = texts.groupBy("file", "start", "partition").agg(
        f.min("id").alias("first_id"),
        f.count("*").alias("records"),
        f.sum(f.coalesce(f.octet_length("json"), f.lit(0))).alias("size"),
        f.max(f.col("json").cast("string").rlike(_NOT_JSON_LINES)).alias("is_spread"),
    )
    ordered = sorted(blocks.collect(), key=lambda b: (unquote(b.file), b.start, b.partition))
    records, shifts = 0, []
    files: dict[str, int] = {}
    for block in ordered:
        if block.file and block.is_spread:
            raise InputError(
                f"{unquote(block.file)} has an array or indented JSON, but Spark needs JSON Lines; "
                "`sluice run` with the step `none` converts it"
            )
        if block.file:
            files.setdefault(unquote(block.file), records + 1)
        shifts.append((block.file, block.start, block.partition, records + 1 - block.first_id))
        records += block.records
    table = spark.createDataFrame(shifts, "file string, start long, partition int, shift long")
    rows = texts.join(f.broadcast(table), ["file", "start", "partition"], "left").select(
        f.lit(int(Kind.RECORD)).cast("tinyint").alias("kind"),
        f.lit("").alias("name"),
        (f.col("id") + f.col("shift")).alias("position"),
        f.lit(None).cast("binary").alias("order"),
        f.lit(b"").alias("key"),
        f.coalesce("json", f.lit(b"null")).alias("json"),
    )
    first_ids = [block.first_id for block in ordered]
    return Input(
        rows,
        records,
        size=sum(block.size for block in ordered),
        partitions=len({block.partition for block in ordered}),
        is_in_order=first_ids == sorted(first_ids),
        files=files,
    )


def _blocks(spark: SparkSession, data: Data) -> DataFrame:
    def select(frame: DataFrame, json: Column, file: Column, start: Column) -> DataFrame:
        return frame.select(
            json.cast("binary").alias("json"), file.alias("file"), start.cast("long").alias("start")
        )

    if isinstance(data, DataFrame):
        if repeated := [name for name, count in Counter(data.columns).items() if count > 1]:
            raise InputError(f"a record can't hold two columns named `{repeated[0]}`; rename one")
        return select(data, f.to_json(f.struct("*"), _TO_JSON), f.lit(""), f.lit(0))
    if isinstance(data, JsonText):
        if [kind for _, kind in data.frame.dtypes] not in (["string"], ["binary"]):
            raise TypeError(f"JsonText needs one column, of text or binary: {data.frame.dtypes}")
        return select(data.frame.toDF("json"), f.col("json"), f.lit(""), f.lit(0))
    # Spark packs the pieces of files into partitions by size, not in order.
    lines = spark.read.text(os.fspath(data), recursiveFileLookup=True)
    refuse_skipped_files(spark, os.fspath(data), lines.inputFiles())
    lines = lines.where(f.btrim("value", f.lit(" \t")) != "")
    return select(
        lines, f.col("value"), f.col("_metadata.file_path"), f.col("_metadata.file_block_start")
    )
