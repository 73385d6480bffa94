"""Compares the steps and totals for reports with DuckDB, on random records and on Chinook."""

import json
import math
import random
import statistics
import subprocess
import unittest
from datetime import UTC, datetime, timedelta, timezone
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from pathlib import Path

from harness import ROOT, SHARED, Case, records

PYTHON_WITH_DUCKDB = ROOT / ".tools/bin/python"
CHINOOK = SHARED / "data/chinook/ChinookData.json"

# Each of Sluice's totals over the number `v`, the text `t` and the unique `i`, and the same in SQL.
TOTALS = {
    "count()": "count(*) {}",
    "count(v)": "count(v) {}",
    "count_distinct(v)": "count(DISTINCT v) {}",
    "sum(v)": "coalesce(sum(v) {}, 0)",
    "avg(v)": "avg(v) {}",
    "median(v)": "quantile_cont(v::DOUBLE, 0.5) {}",
    "percentile(v, 95)": "quantile_cont(v::DOUBLE, 0.95) {}",
    "percentile(v, 12.5)": "quantile_cont(v::DOUBLE, 0.125) {}",
    "stddev(v)": "stddev_samp(v) {}",
    "min(v)": "min(v) {}",
    "max(t)": "max(t) {}",
    "min_by(t, i * 7919 % 100003)": "arg_min(t, i * 7919 % 100003) {}",
    "max_by(t, i * 7919 % 100003)": "arg_max(t, i * 7919 % 100003) {}",
    "any((v ?? 0) > 9)": "bool_or(coalesce(v, 0) > 9) {}",
    "all((v ?? 0) < 9)": "bool_and(coalesce(v, 0) < 9) {}",
}
IN_FRAMES = {
    **TOTALS,
    "first(v)": "first_value(v IGNORE NULLS) {}",
    "last(v)": "last_value(v IGNORE NULLS) {}",
}
BACKWARD = {"previous(v)": "lag(v) {}", "previous(t, 3)": "lag(t, 3) {}"}
FORWARD = {"next(v)": "lead(v) {}", "next(t, 2)": "lead(t, 2) {}"}


def named(calls):
    return {f"c{number}": call for number, call in enumerate(calls)}


def columns(calls, window=""):
    return ", ".join(f"{calls[call].format(window)} AS {n}" for n, call in named(calls).items())


def agrees(ours, theirs):
    if isinstance(theirs, dict):
        return ours == Decimal(theirs["exact"])
    if isinstance(theirs, float) and ours is not None:
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-7)
    return ours == theirs


class Comparisons:
    """Its subclasses give `facts`, which are {i, k, at, t, v}, and `rates`, which are {k, at, rate}.

    No two rates share a key and a time, where DuckDB would be free to pick.
    """

    def setUp(self):
        if not PYTHON_WITH_DUCKDB.exists():
            self.skipTest("DuckDB is not installed; run ./dev tools")
        super().setUp()
        for name, rows in (("facts", self.facts), ("rates", self.rates)):
            self.write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def duckdb(self, query):
        tables = """
            SET TimeZone = 'UTC';
            CREATE TABLE facts AS FROM read_json('facts.jsonl', columns =
                {i: BIGINT, k: VARCHAR, "at": VARCHAR, t: VARCHAR, v: 'DECIMAL(18, 4)'});
            CREATE TABLE rates AS FROM read_json('rates.jsonl', columns =
                {k: VARCHAR, "at": VARCHAR, rate: 'DECIMAL(18, 4)'});"""
        command = [PYTHON_WITH_DUCKDB, Path(__file__).with_name("ask_duckdb.py")]
        lines = subprocess.check_output(command, input=tables + query, cwd=self.folder, text=True)
        return [json.loads(line) for line in lines.splitlines()]

    def compare(self, steps, query):
        """Compares the query's columns, in memory on two threads and spilling on one."""
        pipeline = json.dumps(steps)
        inputs = ["facts.jsonl", *(["--table", "rates=rates.jsonl"] if "rates" in query else [])]
        text = self.run_pipeline(pipeline, *inputs, "--threads", "2").stdout
        spilled = self.run_pipeline(pipeline, *inputs, "--threads", "1", "--call-memory", "32KiB")
        self.assertEqual(spilled.stdout, text)
        ours, theirs = records(text), self.duckdb(query)
        self.assertEqual(len(ours), len(theirs))
        self.assertGreater(len(ours), 1)
        for record, row in zip(ours, theirs, strict=True):
            for name, value in row.items():
                if not agrees(record[name], value):
                    self.fail(f"{name} should be {value} in {record}, for {pipeline}")
        return ours

    def annotate(self, calls, frame, **settings):
        step = {"by": "k", "set": named(calls), "skip_missing": True, **settings}
        window = f"WINDOW w AS (PARTITION BY k ORDER BY i ROWS BETWEEN {frame})"
        query = f"SELECT i, {columns(calls, 'OVER w')} FROM facts {window} ORDER BY i"
        self.compare([{"annotate": step}], query)

    def test_totals(self):
        step = {"by": "k", "totals": named(TOTALS), "skip_missing": True}
        query = f"SELECT k, {columns(TOTALS)} FROM facts GROUP BY k ORDER BY min(i)"
        self.compare([{"aggregate": step}], query)

    def test_totals_over_all(self):
        calls = IN_FRAMES | BACKWARD | FORWARD
        self.annotate(calls, "UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING")

    def test_running_totals(self):
        self.annotate(IN_FRAMES | BACKWARD, "UNBOUNDED PRECEDING AND CURRENT ROW", over="so_far")

    def test_moving_totals(self):
        for last in (1, 2, 7, 60):
            with self.subTest(last=last):
                frame = f"{last - 1} PRECEDING AND CURRENT ROW"
                self.annotate(IN_FRAMES | BACKWARD, frame, over="so_far", last=last)

    def test_ranks(self):
        self.compare(
            [{"sort": "v"}, {"annotate": {"by": "k", "set": {"rank": "rank(v)"}}}],
            "SELECT i, rank() OVER (PARTITION BY k ORDER BY v) AS rank FROM facts ORDER BY v, i",
        )

    def test_as_of(self):
        match = {"table": "rates", "key": "k", "as_of": "at"}
        query = """SELECT i, rate FROM facts ASOF {} JOIN rates
            ON facts.k = rates.k AND facts.at::TIMESTAMPTZ >= rates.at::TIMESTAMPTZ ORDER BY i"""
        self.compare([{"join": match}], query.format(""))
        lookup = {**match, "value": "rate", "into": "rate", "fallback": None}
        self.compare([{"lookup": lookup}], query.format("LEFT"))

    def test_spread_and_unpivot(self):
        for call, total in (("sum(v)", "sum(v)"), ("median(v)", "median(v::DOUBLE)")):
            with self.subTest(call):
                numbers = "(FROM facts WHERE v IS NOT NULL)"
                pivot = f"(PIVOT {numbers} ON t USING {total} GROUP BY k)"
                steps = [
                    {"filter": "v != null"},
                    {"spread": {"by": "k", "name": "t", "value": call}},
                    {"sort": "k"},
                ]
                wide = self.compare(steps, f"FROM {pivot} ORDER BY k")
                names = dict.fromkeys(fact["t"] for fact in self.facts if fact["v"] is not None)
                self.assertEqual(list(wide[0]), ["k", *names])
                self.compare(
                    [*steps, {"unpivot": {"keep": "k"}}, {"sort": "k, name"}],
                    f"""FROM {pivot} UNPIVOT INCLUDE NULLS (value FOR name IN
                        (COLUMNS(* EXCLUDE (k)))) ORDER BY k, name""",
                )


class RandomRecordsTest(Comparisons, Case):
    @classmethod
    def setUpClass(cls):
        dice = random.Random(1)

        def moment(minutes):
            zone = timezone(timedelta(hours=dice.choice((0, 0, 2, -5))))
            instant = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=minutes)
            return instant.astimezone(zone).isoformat()

        def number():
            places = dice.randrange(5)
            return dice.choice((None, 3, 3.0, *[round(dice.uniform(-12, 12), places)] * 7))

        cls.facts = [
            {
                "i": i,
                # A few keys are common, and many are rare.
                "k": None if dice.random() < 0.02 else f"k{int(dice.paretovariate(0.6)) % 150}",
                "at": moment(dice.randrange(500)),
                "t": dice.choice(("Jan", "Feb", "Mar", "Apr", "May")),
                "v": number(),
            }
            for i in range(2500)
        ]
        cls.rates = [
            {"k": f"k{place % 40}", "at": moment(place // 40), "rate": dice.randrange(9999) / 100}
            for place in dice.sample(range(40 * 500), 900)
        ]


@unittest.skipUnless(CHINOOK.exists(), "the Chinook data is absent; SLUICE_SHARED names its folder")
class ChinookTest(Comparisons, Case):
    """The facts are invoice lines by country, and the rates are each country's invoice totals."""

    @classmethod
    def setUpClass(cls):
        shop = json.loads(CHINOOK.read_text(encoding="utf-8-sig"))
        invoices = {invoice["InvoiceId"]: invoice for invoice in shop["Invoice"]}
        tracks = {track["TrackId"]: track for track in shop["Track"]}
        genres = {genre["GenreId"]: genre["Name"] for genre in shop["Genre"]}
        cls.facts = [
            {
                "i": line["InvoiceLineId"],
                "k": invoices[line["InvoiceId"]]["BillingCountry"],
                "at": invoices[line["InvoiceId"]]["InvoiceDate"],
                "t": genres[tracks[line["TrackId"]]["GenreId"]],
                "v": invoices[line["InvoiceId"]]["Total"],
            }
            for line in shop["InvoiceLine"]
        ]
        totals = {(i["BillingCountry"], i["InvoiceDate"]): i["Total"] for i in shop["Invoice"][::3]}
        cls.rates = [{"k": k, "at": at, "rate": total} for (k, at), total in totals.items()]


class DigitsTest(Case):
    """DuckDB computes these in binary, so their last digits are compared with Python's decimals."""

    def test_deviations_and_percentiles_have_every_digit(self):
        dice = random.Random(2)
        groups = []
        for _ in range(1500):
            digits, scale = dice.choice((2, 5, 9, 17, 25)), dice.choice((0, 2, 2, 6, 20))
            centre = dice.choice((0, 0, 10**digits * 1000))
            groups.append(
                [
                    Decimal(f"{centre + dice.randrange(-(10**digits), 10**digits)}e-{scale}")
                    for _ in range(dice.randrange(2, 7))
                ]
            )
        lines = "".join(f'{{"k":{k},"v":{v:f}}}\n' for k, all_ in enumerate(groups) for v in all_)
        pipeline = "- aggregate: {by: k, totals: {d: stddev(v), p: 'percentile(v, 37.5)'}}"
        results = records(self.run_pipeline(pipeline, stdin=lines).stdout)
        with localcontext(prec=100):
            for numbers, result in zip(groups, results, strict=True):
                deviation = Context(17, ROUND_HALF_UP).plus(statistics.stdev(numbers))
                eighths = statistics.quantiles(numbers, n=8, method="inclusive")
                self.assertEqual((result["d"], result["p"]), (deviation, eighths[2]), numbers)
