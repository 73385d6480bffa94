"""Runs examples/queue against a real Redis."""

import json
import os
import random
import signal
import subprocess
import time
from collections import defaultdict
from datetime import UTC, datetime

from harness import BUILD, ROOT, Case, python_with_client, tool, wait_for

EXAMPLE = ROOT / "examples/queue"
START = 1_772_582_400
ROUNDS = 12


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%FT%TZ")


class QueueTest(Case):
    def setUp(self):
        super().setUp()
        self.python = python_with_client()
        self.redis = tool("redis-server")

    def spawn(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **options))
        self.addCleanup(process.kill)
        return process

    def queue(self, *words, stdin=None):
        command = [tool("redis-cli"), "-s", self.folder / "redis", "--raw", *words]
        return subprocess.check_output(command, input=stdin, encoding="utf-8").splitlines()

    def stored(self, stream):
        return [json.loads(line) for line in self.queue("xrange", stream, "-", "+") if "{" in line]

    def produce(self, events):
        lines = "".join(f"xadd events * json '{json.dumps(event)}'\n" for event in events)
        return self.queue(stdin=lines)[-1:]

    def offset(self):
        return self.queue("hget", "progress", "offset")

    def test_the_script_shows_the_windows(self):
        printed = subprocess.check_output(
            [EXAMPLE / "run.sh"], env=os.environ | {"SLUICE_BUILD": str(BUILD)}, encoding="utf-8"
        )
        self.assertIn('"endpoint":"/cart","calls":2,"ms":42,"slowest":30}', printed)
        self.assertIn('== late\n{"id":6', printed)

    def test_every_window_comes_out_once_whatever_is_killed(self):
        seed = random.randrange(1 << 32)
        chance = random.Random(seed)
        events = []
        for n in range(ROUNDS * 1500):
            event = {
                "id": n,
                "ts": START + n // 5 - chance.randrange(10),
                "ms": chance.randrange(99),
            }
            events.append(event | {"endpoint": chance.choice("abc")})
        # Some are sent again, up to many polls later.
        sent = [*enumerate(events)]
        sent += [(n + chance.randrange(4000), events[n]) for n in range(0, len(events), 7)]
        sent = [event for _, event in sorted(sent, key=lambda pair: pair[0])]

        flags = ["--port", "0", "--unixsocket", "redis", "--save", ""]
        self.spawn(self.redis, *flags, stdout=subprocess.DEVNULL)
        wait_for((self.folder / "redis").exists)
        address = f"unix:{self.folder}/sluice"
        variables = os.environ | {"SLUICE_ADDRESS": address, "PYTHONPATH": f"{ROOT}/client/python"}

        def start_consumer():
            command = [self.python, EXAMPLE / "consumer.py", "redis"]
            return self.spawn(*command, env=variables, stderr=subprocess.DEVNULL)

        server, consumer = self.serve(listen=address), start_consumer()
        interrupted = 0
        for turn in range(ROUNDS):
            before = self.offset()
            consumer.send_signal(signal.SIGSTOP)
            last = self.produce(sent[turn * len(sent) // ROUNDS : (turn + 1) * len(sent) // ROUNDS])
            consumer.send_signal(signal.SIGCONT)
            wait_for(lambda before=before: self.offset() != before)
            time.sleep(chance.random() / 100)
            if turn % 3 != 0:
                server.stop()
            if turn % 3 != 1:
                consumer.kill()
                consumer.wait()
            interrupted += self.offset() != last
            server = self.serve(listen=address) if turn % 3 != 0 else server
            consumer = start_consumer() if turn % 3 != 1 else consumer
        self.assertGreater(interrupted, 0, seed)

        closing = {"id": -1, "ts": events[-1]["ts"] + 120, "endpoint": "end", "ms": 0}
        last = self.produce([closing])
        wait_for(lambda: self.offset() == last)
        windows = defaultdict(list)
        for event in events:
            windows[event["ts"] // 60 * 60, event["endpoint"]].append(event["ms"])
        expected = [
            {"window_start": stamp(start), "window_end": stamp(start + 60), "endpoint": endpoint}
            | {"calls": len(times), "ms": sum(times), "slowest": max(times)}
            for (start, endpoint), times in sorted(windows.items(), key=lambda item: item[0][0])
        ]
        self.assertEqual(self.stored("results"), expected, seed)
        self.assertEqual(self.stored("late") + self.stored("rejects"), [], seed)
