"""Runs a pipeline on Apache Spark, for a data set that is too large for one machine.

Sluice does all the work on records, and computes their keys and order. Spark only moves them.
"""

from sluice.spark._driver import OnePartitionWarning, Result, explain, transform
from sluice.spark._inputs import Data, JsonText

__all__ = ["Data", "JsonText", "OnePartitionWarning", "Result", "explain", "transform"]
