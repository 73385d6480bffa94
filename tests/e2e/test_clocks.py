"""Streams with wrong stamps, pauses and partitions, against the totals of their events sorted."""

import json
import random
from collections import Counter

from harness import records
from raw_calls import CallCase

START = 1_772_582_400
HOURS = 3600
MINUTES = "aggregate: {by: k, window: {time: t, size: 1m, lateness: 10s}, totals: {n: count()}}"
DEDUPE = "dedupe: {by: id, time: t, within: 1m}"
SEEDS = range(3)


def events_at(times, chance, first_id=0):
    """They come up to five seconds out of order."""
    return [
        {"id": first_id + n, "k": chance.randrange(3), "t": START + time - chance.randrange(5)}
        for n, time in enumerate(times)
    ]


def with_repeats(events, chance):
    """A tenth are delivered again, a few events later."""
    sent = [*enumerate(events)]
    sent += [(n + chance.randrange(4), event) for n, event in sent if chance.random() < 0.1]
    return [event for _, event in sorted(sent, key=lambda pair: pair[0])]


class StreamCase(CallCase):
    def setUp(self):
        super().setUp()
        self.connection = self.channel(self.serve().address)

    def open(self, *steps, sources=(), state=b""):
        job = {"source": f"[{', '.join(steps)}]", "sources": [{"name": name} for name in sources]}
        stream = self.stream(self.connection, job)
        if state:
            stream.send(state=state)
        return stream

    def send(self, stream, events, source=""):
        text = "".join(json.dumps(event) + "\n" for event in events)
        stream.send(batch={"json": text.encode(), "source": source})

    def end(self, stream, **ending):
        """The results up to a checkpoint, or another ending. It keeps the state and the report."""
        stream.send(**(ending or {"checkpoint": {"save": True}}))
        output, self.state = b"", b""
        while not (response := stream.receive()).HasField("report"):
            output += response.batch.json
            self.state += response.state
        self.report = response.report
        return records(output.decode())

    def assert_totals_of(self, events, results):
        """A late record would have failed the call."""
        stream = self.open("dedupe: id", "sort: t", MINUTES.replace(", lateness: 10s", ""))
        self.send(stream, events)
        expected = self.end(stream, flush={})
        self.assertEqual(sum(each["n"] for each in expected), len({each["id"] for each in events}))
        self.assertCountEqual(map(str, results), map(str, expected))


class AccidentTest(StreamCase):
    def play(self, sent, chance, *first_steps):
        """In polls, each in a new call. Returns how many windows the flush had to close."""
        results, rest, self.state = [], sent, b""
        while rest:
            size = chance.randrange(1, len(sent) // 4)
            stream = self.open(*first_steps, DEDUPE, MINUTES, state=self.state)
            self.send(stream, rest[:size])
            results += self.end(stream)
            rest = rest[size:]
        last = self.end(stream, flush={})
        self.assert_totals_of(sent, results + last)
        return len({each["window_start"] for each in last})

    def test_one_event_ahead_even_if_delivered_twice(self):
        for seed in SEEDS:
            for ahead in (400, 3 * HOURS, 10**8):
                chance = random.Random(seed)
                sent = with_repeats(events_at(range(3000), chance), chance)
                at = (0, 1, chance.randrange(len(sent)))[seed]
                wrong = {"id": -1, "k": 0, "t": sent[at]["t"] + ahead}
                sent[at:at] = [wrong, wrong]
                self.assertLessEqual(self.play(sent, chance), 3)

    def test_one_event_ahead_that_is_exploded(self):
        chance = random.Random(0)
        sent = [event | {"parts": [1, 2]} for event in events_at(range(3000), chance)]
        sent[1500] |= {"t": START + 3 * HOURS, "parts": list(range(5000))}
        stream = self.open("explode: parts", MINUTES)
        self.send(stream, sent)
        self.assertEqual(sum(each["n"] for each in self.end(stream, flush={})), 2 * 2999 + 5000)

    def test_one_producer_in_twenty_ahead_for_good(self):
        for seed in SEEDS:
            for seconds_apart in (1, 12):
                chance = random.Random(seed)
                events = events_at(range(0, 4 * HOURS, seconds_apart), chance)
                for event in events[10:]:
                    event["t"] += 3 * HOURS * (chance.random() < 0.05)
                self.play(with_repeats(events, chance), chance)

    def test_the_clock_follows_within_1000_records_of_a_pause(self):
        for seed in SEEDS:
            chance = random.Random(seed)
            times = [n // 20 for n in range(12_000)] + [5 * HOURS + n // 20 for n in range(1000)]
            self.assertLessEqual(self.play(events_at(times, chance), chance), 2)

    def test_with_an_event_an_hour_a_window_closes_two_records_after_its_own(self):
        stream = self.open(MINUTES)
        for hour in range(6):
            self.send(stream, [{"k": hour, "t": START + hour * HOURS}])
            self.assertEqual([each["k"] for each in self.end(stream)], [hour - 2] * (hour > 1))


class SourceTest(StreamCase):
    NAMES = ("orders/0", "orders/1", "orders/2")

    def clock(self, step=0):
        entry = self.report.steps[step]
        return entry.clock[11:19], entry.waits_for

    def send_times(self, stream, source, *times, **fields):
        self.send(stream, [{"k": 0, "t": START + time} | fields for time in times], source)

    def test_partitions_in_any_order(self):
        script = "filter_js: '() => true'"
        for seed, most in enumerate((10, 500, 10**6)):
            chance = random.Random(seed)
            left = {
                name: with_repeats(events_at(range(4000), chance, 10_000 * n), chance)
                for n, name in enumerate(self.NAMES)
            }
            sent = [event for events in left.values() for event in events]
            results, self.state = [], b""
            stream = self.open(script, DEDUPE, MINUTES, sources=self.NAMES)
            while names := [name for name, events in left.items() if events]:
                name, size = chance.choice(names), chance.randrange(1, most)
                self.send(stream, left[name][:size], name)
                del left[name][:size]
                if chance.random() < most / 2000:
                    results += self.end(stream)
                    names = chance.sample(self.NAMES, 3)
                    stream = self.open(script, DEDUPE, MINUTES, sources=names, state=self.state)
            results += self.end(stream)
            last = self.end(stream, flush={})
            self.assertLessEqual(len(last), 6)
            self.assert_totals_of(sent, results + last)

    def test_a_silent_source_holds_the_clock_until_it_is_idle_and_again_once_it_sends(self):
        stream = self.open(MINUTES, sources="ab")
        self.send_times(stream, "a", 0, 100)
        self.assertEqual((self.end(stream), self.clock()), ([], ("", "b")))
        self.assertEqual(len(self.end(stream, checkpoint={"idle": ["b"], "save": True})), 1)
        stream = self.open(MINUTES, sources="ab", state=self.state)
        self.send_times(stream, "a", 150)
        self.send_times(stream, "b", 160, 161)
        self.send_times(stream, "a", 300)
        self.end(stream)
        self.assertEqual(self.clock(), ("00:02:41", "b"))
        self.end(stream, checkpoint={"idle": ["a", "b"]})
        self.assertEqual(self.clock(), ("00:05:00", ""))

    def test_a_source_whose_records_all_stop_earlier_does_not_hold_the_clock(self):
        stream = self.open("filter: k == 0", MINUTES, sources="ab")
        self.send_times(stream, "a", 0, 100)
        self.send_times(stream, "b", 0, 1, k=1)
        self.assertEqual((len(self.end(stream)), self.clock(1)), (1, ("00:01:40", "a")))
        self.send_times(stream, "b", 110, 111)
        self.send_times(stream, "a", 200)
        self.end(stream)
        self.assertEqual(self.clock(1), ("00:01:51", "b"))

    def test_sources_that_are_idle_after_each_poll_lose_nothing(self):
        stream, results = self.open(MINUTES, sources="ab"), []
        for start in range(0, 900, 45):
            for source in "ab":
                self.send_times(stream, source, *range(start, start + 45))
            results += self.end(stream, checkpoint={"idle": ["a", "b"]})
        self.assertEqual([each["n"] for each in results], [120] * 14)

    def test_a_wrong_clock_does_not_take_over_when_all_are_idle(self):
        stream = self.open(MINUTES, sources="ab")
        self.send_times(stream, "a", 0, 100)
        self.send_times(stream, "b", 3 * HOURS, 3 * HOURS + 1)
        for _ in range(2):
            self.end(stream, checkpoint={"idle": ["a", "b"]})
            self.assertEqual(self.clock(), ("00:01:40", ""))

    def test_a_duplicate_or_a_bad_record_does_not_excuse_its_source(self):
        for event in ({"id": "b", "k": 0, "t": START + 1}, {"id": "c", "t": None}, "oops"):
            pipeline = f"{{on_error: reject, steps: [dedupe: 'id, t', {MINUTES}]}}"
            job = {"source": pipeline, "sources": [{"name": "a"}, {"name": "b"}]}
            stream = self.stream(self.connection, job)
            self.send_times(stream, "a", 0, 200, id="a")
            self.send_times(stream, "b", 0, 1, id="b")
            self.end(stream)
            self.send(stream, [event], "b")
            self.end(stream)
            self.assertEqual(self.clock(1), ("00:00:01", "b"))

    def test_a_checkpoints_clock_leaves_the_guard_against_wrong_stamps(self):
        stream = self.open(MINUTES)
        self.send_times(stream, "", *range(600))
        self.end(stream, checkpoint={"clock": "2026-03-04T00:30:00Z"})
        self.send_times(stream, "", 3 * HOURS, 3 * HOURS + 1, 1801)
        self.end(stream)
        self.assertEqual(self.clock(), ("00:30:01", ""))

    def test_a_resume_may_add_and_drop_sources(self):
        stream = self.open(MINUTES)
        self.send_times(stream, "", 0, 100)
        self.end(stream)
        stream = self.open(MINUTES, sources="ab", state=self.state)
        self.send_times(stream, "a", 200)
        self.end(stream)
        self.assertEqual(self.clock(), ("00:01:40", "b"))
        stream = self.open(MINUTES, sources="a", state=self.state)
        self.assertEqual((len(self.end(stream)), self.clock()), (1, ("00:03:20", "a")))

    def test_what_is_wrong_with_sources_is_named(self):
        for sources, messages, words in (
            ("aa", [], "two sources named `a`"),
            ([""], [], "needs a `name`"),
            ("a", [{"batch": {"json": b"{}"}}], "must name its `source`"),
            ("", [{"batch": {"json": b"{}", "source": "a"}}], "not among the job's `sources`"),
            ("a", [{"checkpoint": {"idle": ["b"]}}], "`idle` names `b`"),
        ):
            stream = self.open(MINUTES, sources=sources)
            for message in messages:
                stream.send(**message)
            self.assertIn(words, self.assert_fails("INVALID_ARGUMENT", list, stream.call))
        stream = self.open(MINUTES, sources="ab")
        for name in "ab":
            stream.send(batch={"json": b"{", "continues": True, "source": name})
        self.assertIn("in the middle", self.assert_fails("FAILED_PRECONDITION", list, stream.call))


class ChainTest(StreamCase):
    def test_a_checkpoints_clock_does_not_pass_what_an_earlier_step_holds(self):
        times = [n * 7 for n in range(600) if n % 50 < 40]
        for shape, windows_each in (("size: 1m", 1), ("size: 3m, every: 1m", 3), ("gap: 30s", 1)):
            stream = self.open(
                f"aggregate: {{window: {{time: t, {shape}, lateness: 1m}}, totals: {{n: count()}}}}",
                "aggregate: {window: {time: window_start, size: 5m, lateness: 0s}, totals: {n: sum(n)}}",
            )
            counts = Counter()
            for second in range(0, 5000, 20):
                self.send(stream, [{"t": t} for t in times if second <= t < second + 20])
                clock = f"1970-01-01T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z"
                for each in self.end(stream, checkpoint={"clock": clock}):
                    counts[each["window_start"]] += each["n"]
            self.assertEqual(counts.total(), len(times) * windows_each, shape)

    def test_nor_does_it_pass_a_step_that_gathers(self):
        stream = self.open("sort: t", MINUTES)
        self.send(stream, [{"k": 0, "t": 1}])
        self.end(stream, checkpoint={"clock": "2026-01-01"})
        self.assertEqual(len(self.end(stream, flush={})), 1)
