"""Each client, through nginx to two replicas.

A `keep_calling` program makes unary calls of two records from 16 callers until its input ends. It
prints a line for each call: the number of records that were counted, or the error.
"""

import subprocess
from collections import Counter

import installed
from harness import Case, wait_for
from proxy import start_proxy

MANY_STREAMS = """
import asyncio, sluice

async def main():
    async with sluice.AsyncClient() as client:
        sessions = [client.open("- none") for _ in range(200)]
        for session in sessions:
            await session.transform([{}])
        for session in sessions:
            await session.close()

asyncio.run(main())
"""


class ReplicasTest(Case):
    def setUp(self):
        super().setUp()
        self.replicas = [self.serve(listen="127.0.0.1:0") for _ in range(2)]
        self.environment = installed.environment(start_proxy(self, self.replicas))

    def loses_no_call(self, command):
        outcomes = self.folder / "outcomes"
        with open(outcomes, "wb") as file:
            caller = subprocess.Popen(
                command, env=self.environment, stdin=subprocess.PIPE, stdout=file
            )
        self.addCleanup(self.enterContext(caller).kill)

        def wait_for_calls(count):
            wanted = outcomes.read_text().count("\n") + count
            wait_for(lambda: outcomes.read_text().count("\n") >= wanted)

        # nginx also ends the client's connection after every 1,000 calls.
        wait_for_calls(1100)
        for number in (0, 1, 0, 1):
            replica = self.replicas[number]
            replica.process.terminate()
            self.assertEqual(replica.process.wait(timeout=30), 0)
            wait_for_calls(250)
            self.replicas[number] = self.serve(listen=replica.address)
            wait_for_calls(250)
        caller.stdin.close()
        self.assertEqual(caller.wait(timeout=30), 0)
        counts = Counter(outcomes.read_text().splitlines())
        self.assertEqual(list(counts), ["2"], counts)

    def test_a_rolling_restart_under_python(self):
        self.loses_no_call([*installed.python(), installed.HERE / "python/keep_calling.py"])

    def test_a_rolling_restart_under_async_python(self):
        self.loses_no_call(
            [*installed.python(), installed.HERE / "python/keep_calling.py", "async"]
        )

    def test_a_rolling_restart_under_node(self):
        self.loses_no_call(["node", installed.node() / "keep_calling.mjs"])

    def test_a_rolling_restart_under_cpp(self):
        self.loses_no_call([installed.cpp(installed.HERE / "cpp") / "keep_calling"])

    def test_a_rolling_restart_under_go(self):
        self.loses_no_call([installed.go() / "bin/keep_calling"])

    def test_a_rolling_restart_under_java(self):
        self.loses_no_call([*installed.java(), "KeepCalling"])

    def test_one_client_may_have_hundreds_of_streams(self):
        command = [*installed.python(), "-c", MANY_STREAMS]
        subprocess.run(command, env=self.environment, check=True, timeout=60)
