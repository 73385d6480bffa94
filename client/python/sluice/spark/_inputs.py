"""The caller's data as numbered JSON texts."""

import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as f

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


@dataclass(frozen=True)
class Input:
    # With the columns of a task's rows.
    rows: DataFrame
    records: int
    size: int
    partitions: int
    # Whether the partitions, one after another, have the records in order.
    is_in_order: bool


def read(spark: SparkSession, data: Data, keep: Callable[[DataFrame], DataFrame]) -> Input:
    """Numbers the records without moving them. `keep` persists a DataFrame."""
    # A block is a run of records in one partition, with ids that follow each other.
    # The token keeps Spark from taking another run's cache for this one's.
    marks = {"id": f.monotonically_increasing_id(), "token": f.lit(secrets.randbits(63))}
    texts = keep(_blocks(spark, data).withColumns(marks))
    blocks = sorted(
        texts.groupBy("file", "start", f.spark_partition_id())
        .agg(f.min("id"), f.count("*"), f.sum(f.coalesce(f.octet_length("json"), f.lit(0))))
        .collect()
    )
    records, shifts = 0, []
    for file, start, partition, first_id, count, _ in blocks:
        shifts.append((file, start, partition, records + 1 - first_id))
        records += count
    table = spark.createDataFrame(shifts, "file string, start long, partition int, shift long")
    rows = (
        texts.withColumn("partition", f.spark_partition_id())
        .join(f.broadcast(table), ["file", "start", "partition"], "left")
        .select(
            f.lit(int(Kind.RECORD)).cast("tinyint").alias("kind"),
            f.lit("").alias("name"),
            (f.col("id") + f.col("shift")).alias("position"),
            f.lit(None).cast("binary").alias("order"),
            f.lit(b"").alias("key"),
            f.coalesce("json", f.lit(b"null")).alias("json"),
        )
    )
    first_ids = [block[3] for block in blocks]
    return Input(
        rows,
        records,
        size=sum(block[5] for block in blocks),
        partitions=len({block[2] for block in blocks}),
        is_in_order=first_ids == sorted(first_ids),
    )


def _blocks(spark: SparkSession, data: Data) -> DataFrame:
    def select(frame: DataFrame, json: Column, file: Column, start: Column) -> DataFrame:
        return frame.select(
            json.cast("binary").alias("json"), file.alias("file"), start.cast("long").alias("start")
        )

    if isinstance(data, DataFrame):
        return select(data, f.to_json(f.struct("*"), _TO_JSON), f.lit(""), f.lit(0))
    if isinstance(data, JsonText):
        if [kind for _, kind in data.frame.dtypes] not in (["string"], ["binary"]):
            raise TypeError(f"JsonText needs one column, of text or binary: {data.frame.dtypes}")
        return select(data.frame.toDF("json"), f.col("json"), f.lit(""), f.lit(0))
    # Spark packs the pieces of files into partitions by size, not in order.
    lines = spark.read.text(os.fspath(data)).where(f.btrim("value", f.lit(" \t")) != "")
    return select(
        lines, f.col("value"), f.col("_metadata.file_path"), f.col("_metadata.file_block_start")
    )
