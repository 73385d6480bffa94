"""Runs on the executors: a client of a server with --max-calls 1."""

import time

import sluice
from pyspark import TaskContext


class CrowdedClient(sluice.Client):
    """Notes its task's attempt in the file `attempts`. On the first few, it takes the one place."""

    def __init__(self, address, attempts, crowded_attempts):
        super().__init__(address)
        attempt = TaskContext.get().attemptNumber()
        with open(attempts, "a") as file:
            file.write(str(attempt))
        # The last task's calls may not have ended yet.
        time.sleep(0.2)
        if attempt < crowded_attempts:
            self.other_call = self.open("- none")
            self.other_call.transform([])
