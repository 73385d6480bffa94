"""Windows and `dedupe` on long streams, against plain models."""

import json
import random
import re
import statistics
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from harness import Case, records


def lines(*all):
    return "".join(json.dumps(record) + "\n" for record in all)


class Clock:
    """For streams whose wrong stamps come one at a time."""

    def __init__(self):
        self.now, self.first = float("-inf"), None

    def see(self, time):
        if time <= self.now + 300:
            self.now = max(self.now, time)
        elif self.now == float("-inf"):
            if self.first not in (None, time):
                self.now = min(self.first, time)
            self.first = time


def model_of_windows(events, spans_of, lateness, joins):
    """Results and late records, the plain way."""
    clock, windows, closed, late = Clock(), [], [], []
    for event in events:
        key, time, spans = event["k"], event["t"], spans_of(event["t"])
        met = [w for w in windows if w["k"] == key and w["start"] < spans[0][1] and time < w["end"]]
        is_in_closed = any(w["k"] == key and time < w["end"] for w in closed[-400:])
        is_over = spans[0][1] + lateness <= clock.now
        if (is_in_closed or (is_over and not met)) if joins else is_over:
            late.append(event)
            spans = []
        for start, end in spans:
            own = met if joins else [w for w in windows if (w["k"], w["end"]) == (key, end)]
            windows = [w for w in windows if w not in own]
            own.append({"start": start, "end": end, "all": [event["i"]]})
            bounds = {"start": min(w["start"] for w in own), "end": max(w["end"] for w in own)}
            windows.append({"k": key, "all": sorted(i for w in own for i in w["all"])} | bounds)
        clock.see(time)
        windows.sort(key=lambda w: (w["end"], w["all"][0]))
        while windows and windows[0]["end"] + lateness <= clock.now:
            closed.append(windows.pop(0))
    return closed + windows, late


class ModelTest(Case):
    """Long streams against plain models, in memory and on disk, in one run and in several."""

    def setUp(self):
        super().setUp()
        chance = random.Random(1)
        self.events = [
            {"i": i, "k": chance.randrange(12), "t": i // 2 - chance.choice([0, 0, 3, 9, 25])}
            for i in range(4000)
        ]
        for event in self.events[::500]:
            event["t"] += 10**7

    def each_way(self, pipeline):
        for memory, runs in (("1GiB", 1), ("1", 1), ("32KiB", 4)):
            output, late = "", ""
            for run in range(runs):
                part = self.events[run * 4000 // runs : (run + 1) * 4000 // runs]
                flags = ["--call-memory", memory, "--state", "state", "--output", "late=late"]
                flags += ["--flush"] * (run == runs - 1)
                output += self.run_pipeline(pipeline, *flags, stdin=lines(*part)).stdout
                late += (self.folder / "late").read_text()
            yield records(output), records(late)

    def check_windows(self, shape, spans_of, joins=False):
        def stamp(seconds):
            return datetime.fromtimestamp(seconds, UTC).strftime("%FT%TZ")

        windows, late = model_of_windows(self.events, spans_of, 10, joins)
        expected = [
            {"window_start": stamp(w["start"]), "window_end": stamp(w["end"]), "k": w["k"]}
            | {"all": w["all"], "z": w["all"][-1], "odd": len({i % 7 for i in w["all"]})}
            for w in windows
        ]
        pipeline = f"""- aggregate:
            by: k
            window: {{time: t, {shape}, lateness: 10s, late: late}}
            totals: {{all: list(i), z: last(i), odd: count_distinct(i % 7)}}"""
        self.assertGreater(len(late), 10)
        for outcome in self.each_way(pipeline):
            self.assertEqual(outcome, (expected, late))

        medians = [statistics.median(w["all"]) for w in windows]
        for output, _ in self.each_way(re.sub("totals: .*", "totals: {m: median(i)}", pipeline)):
            self.assertEqual([each["m"] for each in output], medians)

        # Totals of a fixed size take another way through overlapping windows.
        expected = [
            {"window_start": stamp(w["start"]), "window_end": stamp(w["end"]), "k": w["k"]}
            | {"n": len(w["all"]), "sum": sum(w["all"]), "a": w["all"][0], "z": w["all"][-1]}
            | {"top": max(w["all"], key=lambda i: i % 7)}
            for w in windows
        ]
        totals = "n: count(), sum: sum(i), a: first(i), z: last(i), top: 'max_by(i, i % 7)'"
        for outcome in self.each_way(re.sub("totals: .*", f"totals: {{{totals}}}", pipeline)):
            self.assertEqual(outcome, (expected, late))

    def test_overlapping_windows(self):
        starts = lambda t: range(t // 20 * 20 - 40, t + 1, 20)  # noqa: E731
        self.check_windows(
            "size: 50s, every: 20s", lambda t: [(s, s + 50) for s in starts(t) if t < s + 50]
        )

    def test_windows_that_overlap_many_times(self):
        self.events = [event | {"k": event["k"] % 2} for event in self.events]
        self.check_windows(
            "size: 2m, every: 10s",
            lambda t: [(s, s + 120) for s in range(t // 10 * 10 - 110, t + 1, 10)],
        )

    def test_sessions(self):
        self.check_windows("gap: 8s", lambda t: [(t, t + 8)], joins=True)

    def test_one_long_session_with_late_records_that_join_it(self):
        self.events = [{"i": i, "k": 0, "t": i // 2 * 12 - i % 2 * 6} for i in range(4000)]
        totals = "{all: list(i), middle: median(i), odd: count_distinct(i % 999)}"
        window = "{time: t, gap: 8s, lateness: 30s, late: late}"
        for output, _ in self.each_way(f"- aggregate: {{window: {window}, totals: {totals}}}"):
            results = [(each["all"], each["middle"], each["odd"]) for each in output]
            self.assertEqual(results, [(list(range(4000)), 1999.5, 999)])

    def test_sessions_in_any_order_without_a_clock(self):
        self.events = [{"i": i, "t": i // 2 * 20 + i % 2 * 5} for i in range(4000)]
        random.Random(2).shuffle(self.events)
        pipeline = """[filter: {where: 'true', otherwise: late},
            aggregate: {window: {time: t, gap: 8s}, totals: {sum: sum(i)}}]"""
        for output, _ in self.each_way(pipeline):
            self.assertEqual([each["sum"] for each in output], list(range(1, 8000, 4)))

    def test_dedupe_within(self):
        clock, kept, expected, late = Clock(), {}, [], []
        for event in self.events:
            key, time = event["i"] % 3000 // 20 * 12 + event["k"], event["t"]
            times = kept.setdefault(key, [])
            if time < clock.now - 20:
                late.append(event)
            elif not any(abs(time - each) <= 8 for each in times):
                times.append(time)
                expected.append(event)
            clock.see(time)
        options = "time: t, within: 8s, lateness: 20s, late: late"
        for outcome in self.each_way(f"- dedupe: {{by: 'floor(i % 3000 / 20), k', {options}}}"):
            self.assertEqual(outcome, (expected, late))


class ZoneTest(Case):
    """A record every five minutes, for two days around a change of clocks."""

    CHANGES = (
        ("Europe/Oslo", "2026-03-28"),
        ("Europe/Oslo", "2026-10-24"),
        ("Australia/Lord_Howe", "2026-04-03"),
        ("Australia/Lord_Howe", "2026-10-02"),
        ("America/Havana", "2026-03-07"),
        ("America/Havana", "2026-10-31"),
        ("Asia/Kathmandu", "2026-01-01"),
    )

    def each_run(self, shape):
        for zone, day in self.CHANGES:
            first = datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(hours=12)
            times = [first + timedelta(minutes=5 * n) for n in range(576)]
            window = f"{{time: t, {shape}, zone: {zone}, lateness: 0s}}"
            output = self.run_pipeline(
                f"- aggregate: {{window: {window}, totals: {{ts: list(t)}}}}",
                stdin=lines(*({"t": int(time.timestamp())} for time in times)),
            )
            yield [time.astimezone(ZoneInfo(zone)) for time in times], records(output.stdout)

    def test_windows_that_divide_a_day_follow_its_clock(self):
        for minutes in (20, 45, 60, 90, 360, 1440):
            for times, windows in self.each_run(f"size: {minutes}m"):
                expected, latest = {}, ()
                for time in times:
                    place = (time.date(), (time.hour * 60 + time.minute) // minutes)
                    # A longer window goes on through an hour that repeats.
                    latest = (*place, time.utcoffset()) if minutes <= 60 else max(latest, place)
                    expected.setdefault(latest, []).append(time.timestamp())
                self.assertEqual([each["ts"] for each in windows], list(expected.values()))

    def test_an_overlapping_window_has_the_records_between_its_bounds(self):
        for shape in ("size: 2h, every: 45m", "size: 7h, every: 2h", "size: 1d, every: 6h"):
            for times, windows in self.each_run(shape):
                seconds = [time.timestamp() for time in times]
                self.assertEqual({t for each in windows for t in each["ts"]}, set(seconds))
                for each in windows:
                    start, end = (
                        datetime.fromisoformat(each[bound]).timestamp()
                        for bound in ("window_start", "window_end")
                    )
                    self.assertEqual(each["ts"], [t for t in seconds if start <= t < end])
