"""Runs the SQL on standard input in DuckDB, and prints the last statement's rows as JSON Lines.

A DECIMAL is written as {"exact": its digits}, so that it can be told from a DOUBLE.
"""

import json
import sys

import duckdb

result = duckdb.connect().execute(sys.stdin.read())
names = [column[0] for column in result.description]
for row in result.fetchall():
    print(json.dumps(dict(zip(names, row, strict=True)), default=lambda n: {"exact": str(n)}))
