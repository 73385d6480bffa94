"""What runs on the driver: it plans the stages and their shuffles, and sees only reports."""

import os
import pickle
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from typing import Any, TypeAlias, TypeVar

from pyspark import Broadcast
from pyspark.sql import DataFrame, SparkSession, is_remote
from pyspark.sql import functions as f

from sluice import _messages
from sluice._connection import run_blocking
from sluice._errors import SluiceError, from_problem
from sluice._json import dumps
from sluice._messages import Pipeline
from sluice._warnings import log_warnings
from sluice.spark import _inputs, _stages
from sluice.spark._inputs import Data, Input, JsonText
from sluice.spark._retries import raise_if_curable, task_attempts
from sluice.spark._sidecar import Connect, sidecar
from sluice.spark._stages import Stage, Way
from sluice.spark._task import SCHEMA, Kind, Task
from sluice.v1 import call_pb2, report_pb2

T = TypeVar("T")
MIB = 1024 * 1024
_CHANGED = (
    "Spark lost a partition of Sluice's results, and computing it again failed or gave other "
    "counts; did the input change? Call transform() again"
)

# As the main input, or dicts, or a JSON text for each row.
Table: TypeAlias = Data | Iterable[Mapping[str, Any] | bytes]


class OnePartitionWarning(UserWarning):
    """A step must see all its records together, so one executor does all of its work."""


@dataclass(frozen=True)
class Result(AbstractContextManager["Result"]):
    """Each DataFrame has one column, `json`, with a record's text in each row, in order.

    They read what the executors have cached, and fail once it is closed.
    """

    records: DataFrame
    outputs: dict[str, DataFrame]
    report: report_pb2.Report
    close: Callable[[], None]

    def __exit__(self, *_: object) -> None:
        self.close()


def transform(
    data: Data,
    pipeline: Pipeline,
    *,
    tables: Mapping[str, Table] | None = None,
    params: Mapping[str, Any] | None = None,
    partitions: int | None = None,
    broadcast_bytes: int = 32 * MIB,
    connect: Connect | None = None,
) -> Result:
    """Runs the pipeline to its end in the active session, or raises as a Client would.

    A shuffle makes `partitions`: by default as many as the input has, or the cluster has cores.
    A table with more JSON than `broadcast_bytes` is shuffled. `connect` runs on each executor, and
    gives a Client of its server, for one that needs a token or TLS.
    """
    if partitions is not None and partitions < 1:
        raise ValueError("partitions must be at least 1")
    with ExitStack() as cached:
        run = _Run(_messages.job(pipeline, params), connect, cached)
        run.add_tables(tables or {}, broadcast_bytes)
        for stage in run.stages():
            if stage.way == Way.WHOLE and not stage.takes_partials:
                step = run.plan.steps[stage.first_step]
                message = f"step {step.step} can't be split, so it runs in one partition"
                warnings.warn(message, OnePartitionWarning, stacklevel=2)
        records = run.run_all(data, partitions)
        outputs = {name: run.output(name) for name in run.plan.outputs}
        return Result(records, outputs, run.merged_report(), cached.pop_all().close)


def explain(
    pipeline: Pipeline,
    *,
    params: Mapping[str, Any] | None = None,
    large_tables: Iterable[str] = (),
    connect: Connect | None = None,
) -> dict[str, str]:
    """How each step would run, by its name in the report. It reads no data."""
    plan = _check(_messages.job(pipeline, params), connect)
    return {
        step.step: stage.describe() if step is steps[0] else Way.IN_PLACE.value
        for stage in _stages.cut(plan, _stages.shuffled_tables(plan, set(large_tables)))
        for steps in [plan.steps[stage.first_step : stage.end_step]]
        for step in steps
    }


def _session() -> SparkSession:
    if is_remote():
        raise NotImplementedError(
            "Spark Connect isn't supported; run this on the cluster's driver, as spark-submit does"
        )
    return SparkSession.active()


def _call(method: str, request: Any, connect: Connect | None) -> Any:
    """Makes a unary call from an executor, so that the driver needs no server."""
    sent = request.SerializeToString()
    context = _session().sparkContext
    attempts = task_attempts(context)

    def call(_: object) -> bytes | SluiceError:
        try:
            with sidecar(connect) as client:
                message = getattr(call_pb2, f"{method}Request").FromString(sent)
                response = run_blocking(client._call(method, message))
            if method == "Check" and response.problems:
                raise from_problem(response.problems[0])
            return bytes(response.SerializeToString())
        except SluiceError as error:
            # A wrong token, say, is final here, before any data is read.
            if type(error) is not SluiceError:
                raise_if_curable(error, attempts)
            return error

    [answer] = context.parallelize([0], 1).map(call).collect()
    if isinstance(answer, SluiceError):
        raise answer
    return getattr(call_pb2, f"{method}Response").FromString(answer)


def _check(job: call_pb2.Job, connect: Connect | None) -> call_pb2.CheckResponse:
    plan: call_pb2.CheckResponse = _call("Check", call_pb2.CheckRequest(job=job), connect)
    return plan


@dataclass(frozen=True)
class _Results:
    """What the tasks of one stage gave."""

    rows: DataFrame
    # In the order of their partitions, each with the name of its row.
    reports: list[tuple[str, report_pb2.Report]]

    def records(self, name: str = "") -> DataFrame:
        """Spark computes a partition again if it loses it, and the ledger must still be true."""
        is_known = f.col("name").isin([digest for digest, _ in self.reports])
        return self.rows.where(
            f.when(f.col("kind") == int(Kind.RECORD), f.col("name") == name)
            .when(is_known, False)
            .otherwise(f.raise_error(_CHANGED).cast("boolean"))
        )


def _texts(rows: DataFrame) -> DataFrame:
    return rows.select(f.col("json").cast("string"))


class _Run:
    def __init__(self, job: call_pb2.Job, connect: Connect | None, cached: ExitStack) -> None:
        self._spark = _session()
        self._job = job
        self._connect = connect
        self._cached = cached
        self.plan = _check(job, connect)
        self._shuffled: dict[str, Input] = {}
        self._broadcast: dict[str, Broadcast[list[bytes]]] = {}
        self._table_sizes: dict[str, int] = {}
        self._results: list[_Results] = []
        self._filler = self._spark.createDataFrame(
            [(int(Kind.FILLER), None, 0, b"", b"", b"")], SCHEMA
        ).coalesce(1)

    def add_tables(self, tables: Mapping[str, Table], broadcast_bytes: int) -> None:
        inputs = {name: self._read_table(table) for name, table in tables.items()}
        large = {name for name, table in inputs.items() if table.size > broadcast_bytes}
        shuffled = _stages.shuffled_tables(self.plan, large)
        for name, table in inputs.items():
            self._table_sizes[name] = table.records
            if name in shuffled:
                self._shuffled[name] = table
                continue
            # One that the pipeline doesn't read is sent empty, for the server to warn or refuse.
            rows = (
                table.rows.select("position", "json").collect() if name in self.plan.tables else []
            )
            batches = _messages.batches(name, (bytes(json) for _, json in sorted(rows)))
            self._broadcast[name] = self._share([batch.SerializeToString() for batch in batches])

    def stages(self) -> list[Stage]:
        return _stages.cut(self.plan, self._shuffled)

    def run_all(self, data: Data, partitions: int | None) -> DataFrame:
        # A shard with no steps and no records accounts for the tables that every shard derives.
        self._results.append(self._run_shards(self._filler, Stage(0, 0), reports_tables=True))
        source = _inputs.read(self._spark, data, self._keep)
        count = partitions or max(source.partitions, self._spark.sparkContext.defaultParallelism)
        rows, is_in_order = source.rows, source.is_in_order
        for stage in self.stages():
            if stage.way != Way.IN_PLACE and not (stage.way == Way.COUNTED and is_in_order):
                rows = self._partition(rows, stage, count)
                is_in_order = stage.way != Way.BY_KEY
            self._results.append(self._run_shards(rows, stage, source, is_in_order))
            rows = self._results[-1].records()
        return _texts(rows if is_in_order else rows.orderBy("order"))

    def output(self, name: str) -> DataFrame:
        parts = (results.records(name) for results in self._results)
        return _texts(reduce(DataFrame.union, parts).orderBy("order"))

    def merged_report(self) -> report_pb2.Report:
        reports = (report for results in self._results for _, report in results.reports)
        request = call_pb2.MergeRequest(job=self._job, reports=reports)
        report: report_pb2.Report = _call("Merge", request, self._connect).report
        for table in report.tables:
            table.rows = self._table_sizes.get(table.name, table.rows)
        log_warnings(report)
        return report

    def _keep(self, frame: DataFrame) -> DataFrame:
        self._cached.callback(frame.unpersist)
        return frame.persist()

    def _share(self, value: T) -> "Broadcast[T]":
        shared = self._spark.sparkContext.broadcast(value)
        # A closed result must fail: Spark would sample new ranges for it, with the old counts.
        self._cached.callback(shared.destroy)
        return shared

    def _read_table(self, table: Table) -> Input:
        if isinstance(table, bytes | Mapping):
            raise TypeError("a table must be a DataFrame, a path, or an iterable of rows")
        if not isinstance(table, DataFrame | JsonText | str | os.PathLike):
            rows = [(row if isinstance(row, bytes) else dumps(row),) for row in table]
            table = JsonText(self._spark.createDataFrame(rows, "json binary"))
        return _inputs.read(self._spark, table, self._keep)

    def _partition(self, rows: DataFrame, stage: Stage, count: int) -> DataFrame:
        if stage.table:
            rows = rows.union(self._keyed_table(stage))
        if stage.way == Way.BY_KEY:
            key = f.when(f.col("key") == b"", f.col("order")).otherwise(f.col("key"))
            rows = rows.repartition(count, key)
        elif stage.way == Way.BY_RANGE:
            rows = rows.repartitionByRange(count, "key", "order")
        elif stage.way == Way.COUNTED:
            rows = rows.repartitionByRange(count, "order")
        else:
            rows = rows.union(self._filler).repartition(1)
        # A table's rows have a name, and go first.
        rows = rows.sortWithinPartitions(f.col("name").desc(), "order")
        # Ranges come from a sample, so they must be the same ones when counted and when run.
        return self._keep(rows) if stage.way == Way.COUNTED else rows

    def _keyed_table(self, stage: Stage) -> DataFrame:
        table, no_steps = self._shuffled[stage.table], Stage(stage.first_step, stage.first_step)
        try:
            results = self._run_shards(table.rows, no_steps, table, of_table=True)
        except SluiceError as error:
            error.args = (f"table `{stage.table}`: {error}",)
            raise
        return results.records().withColumn("name", f.lit(stage.table))

    def _task(self, rows: DataFrame, stage: Stage, **settings: bool) -> Task:
        job = call_pb2.Job()
        job.CopyFrom(self._job)
        job.shard.CopyFrom(
            call_pb2.Shard(first_step=stage.first_step, end_step=stage.end_step, **settings)
        )
        job.shard.gives_partials = stage.gives_partials
        job.shard.takes_partials = stage.takes_partials
        steps = self.plan.steps[stage.first_step : stage.end_step]
        needed = {*self.plan.table_sources, *(step.table for step in steps)}
        tables = {n: self._broadcast.get(n) if n in needed else None for n in self._table_sizes}
        records_before = {}
        if stage.way == Way.COUNTED:
            counts = dict(sorted(rows.groupBy("partition").count().collect()))
            records_before = dict(zip(counts, accumulate(counts.values(), initial=0), strict=False))
        shared_job = self._share(job.SerializeToString())
        attempts = task_attempts(self._spark.sparkContext)
        return Task(shared_job, self._connect, tables, records_before, attempts)

    def _run_shards(
        self,
        rows: DataFrame,
        stage: Stage,
        source: Input | None = None,
        is_in_order: bool = False,
        **settings: bool,
    ) -> _Results:
        rows = rows.withColumn("partition", f.spark_partition_id())
        results = self._keep(rows.mapInArrow(self._task(rows, stage, **settings), SCHEMA))
        notes = results.where(f.col("kind") != int(Kind.RECORD))
        reports, errors = [], []
        for note in sorted(notes.collect(), key=lambda note: note.position):
            if note.kind == Kind.REPORT:
                reports.append((note.name, report_pb2.Report.FromString(bytes(note.json))))
            else:
                errors.append(pickle.loads(note.json))
        if not errors:
            return _Results(results, reports)
        error = errors[0] if is_in_order else min(errors, key=lambda error: error.position)
        if source is not None and (place := source.place(error.position)):
            error.args = (f"{error} ({place})",)
        raise error
