"""Which failures of a task are left to Spark, which tries the task again."""

import re
import time

from pyspark import SparkContext, TaskContext

from sluice._errors import LimitError, SluiceError, UnavailableError

# A refusal names its flag and value. These limits are shared with the server's other calls.
_OVERLOAD = re.compile(r"--(memory|max-calls|script-workers|spill-limit) \(\d")
_LONGEST_PAUSE_SECONDS = 30


def task_attempts(context: SparkContext) -> int:
    """How often Spark tries a task."""
    if local := re.fullmatch(r"local(?:\[[^,]*(?:,\s*(\d+))?\])?", context.master):
        return int(local[1] or 1)
    return int(context.getConf().get("spark.task.maxFailures", "4"))


def raise_if_curable(error: SluiceError, attempts: int) -> None:
    """Fails the running task if another try may succeed. The driver raises the other errors."""
    if type(error) in (SluiceError, UnavailableError):
        raise error
    tried = TaskContext.get().attemptNumber() + 1
    if isinstance(error, LimitError) and _OVERLOAD.search(str(error)) and tried < attempts:
        # Spark tries again at once, and would use up its attempts before the load has passed.
        time.sleep(min(2**tried, _LONGEST_PAUSE_SECONDS))
        raise error
