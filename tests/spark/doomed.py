"""Runs on the executors: a server for each task, of which some die half-way."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import sluice
from pyspark import TaskContext


class DoomedClient(sluice.Client):
    """On its first attempt, partition 1 kills its server after two batches of results."""

    def __init__(self, folder):
        self.folder = tempfile.mkdtemp(dir=folder)
        address = f"unix:{self.folder}/s"
        command = ["sluice", "serve", "--listen", address]
        self.server = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        super().__init__(address, connect_timeout=30)

    def _method(self, name):
        method = super()._method(name)
        context = TaskContext.get()
        if name != "Stream" or (context.partitionId(), context.attemptNumber()) != (1, 0):
            return method
        return lambda *arguments, **options: Killing(method(*arguments, **options), self)

    def close(self):
        super().close()
        self.server.kill()
        self.server.wait()


class Killing:
    def __init__(self, call, client):
        self.call = call
        self.cancel = call.cancel
        self.client = client

    def __iter__(self):
        for number, response in enumerate(self.call):
            if number == 2:
                os.kill(self.client.server.pid, signal.SIGKILL)
                Path(self.client.folder, "killed").touch()
            yield response
        Path(self.client.folder, "survived").touch()
