"""How the Python client writes and reads values, on its fast path and on its plain one."""

import enum
import json
import random
import struct
import unittest
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import InitVar, dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType, SimpleNamespace
from typing import ClassVar
from uuid import UUID

from sluice._json import _write_any, dumps, dumps_plain, loads_lines

NAN = float("nan")


@dataclass
class Line:
    price: object
    _note: str = ""
    tags: list = field(default_factory=list)
    unit: ClassVar[str] = "kg"


@dataclass
class Derived:
    seed: InitVar[int] = 0
    late: int = field(init=False, default=5)

    def __post_init__(self, seed):
        self.extra = NAN


@dataclass(slots=True)
class Slotted:
    value: object


class Tier(enum.Enum):
    PRO = "pro"


class Text(str):
    pass


def moment(**offset):
    return datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone(timedelta(**offset)))


def reordered():
    record = OrderedDict(a=1, b=2)
    record.move_to_end("a")
    return record


PLAIN = [
    (2**80, "1208925819614629174706176"),
    (-(2**63) - 1, "-9223372036854775809"),
    (Decimal("19.90"), "19.90"),
    (Decimal("1E-400"), "1E-400"),
    ([0.1, -0.0, 100.0, 0.0001], "[0.1,-0.0,100.0,0.0001]"),
    ((True, None), "[true,null]"),
    ('é\n\x00\x7f"😀', '"é\\n\\u0000\x7f\\"😀"'),
    (moment(hours=0), '"2026-01-02T03:04:05Z"'),
    (moment(hours=-5, minutes=-30), '"2026-01-02T03:04:05-05:30"'),
    (datetime(26, 1, 2, 3, 4, 5, 600, UTC), '"0026-01-02T03:04:05.000600Z"'),
    (datetime(2026, 1, 2), '"2026-01-02T00:00:00"'),
    (date(2026, 1, 2), '"2026-01-02"'),
    (UUID(int=255), '"00000000-0000-0000-0000-0000000000ff"'),
    (Line(Decimal("1.50")), '{"price":1.50,"_note":"","tags":[]}'),
    (Slotted(Tier.PRO), '{"value":"pro"}'),
]
OTHERS = [
    ([1e16, 1e-7], "[1e+16,1e-07]"),
    ("\ud800", '"\\ud800"'),
    ({2: 0, 1.5: 0, True: 0, None: 0}, '{"2":0,"1.5":0,"true":0,"null":0}'),
    (moment(seconds=3210), '"2026-01-02T02:10:35Z"'),
    (Derived(), '{"late":5}'),
    (time(3, 4), '"03:04:00"'),
    (reordered(), '{"b":2,"a":1}'),
    (defaultdict(int, a=1), '{"a":1}'),
    (MappingProxyType({"a": 1}), '{"a":1}'),
    (namedtuple("Point", "x")(1), "[1]"),
    (Text("a"), '"a"'),
]
REFUSED = [
    *(NAN, float("-inf"), Decimal("NaN"), Decimal("Infinity"), Line(NAN), Slotted([NAN])),
    *(vars(Line(NAN)), vars(SimpleNamespace(a=NAN)), {NAN: 1}, {b"a": 1}, {(1, 2): 1}),
    *({Decimal(1): 1}, {1}, frozenset(), b"a", bytearray(), timedelta(1), Line, object()),
]


class ValuesTest(unittest.TestCase):
    def test_both_paths_write_the_same(self):
        for value, text in PLAIN + OTHERS:
            with self.subTest(text):
                record, wanted = {"a": [value]}, f'{{"a":[{text}]}}'.encode()
                self.assertEqual((dumps(record), _write_any(record)), (wanted, wanted))
        self.assertIsNotNone(dumps_plain([value for value, _ in PLAIN]))

    def test_what_json_cannot_hold_is_refused(self):
        cycle = {}
        cycle["a"] = [cycle]
        for value in [*REFUSED, cycle]:
            with self.subTest(repr(value)), self.assertRaises((TypeError, ValueError)):
                dumps({"a": [None, {"b": value}]})

    def test_floats_are_written_and_read_as_the_json_module_does(self):
        chance = random.Random(1)
        numbers = [chance.random() * 10 ** chance.randint(-6, 18) for _ in range(20_000)]
        numbers += [each for (each,) in struct.iter_unpack("d", chance.randbytes(80_000))]
        for number in (each for each in numbers if each - each == 0):
            text = dumps(number)
            self.assertEqual((text, loads_lines(text, float)), (repr(number).encode(), [number]))

    def test_results_are_read_as_the_json_module_does(self):
        texts = "19999999999999999999 -9223372036854775809 -0 -0.0 1.10 1e2 1e400 1e-400"
        for text in [*texts.split(), '"\\ud800"', '"\\udc00a"', '"\\ud83d\\ude00"', "9" * 400]:
            for parse_float in (Decimal, float, str):
                with self.subTest(text=text, parse_float=parse_float):
                    found = loads_lines(f'{{"a":{text}}}\n{{}}\n'.encode(), parse_float)
                    wanted = [{"a": json.loads(text, parse_float=parse_float)}, {}]
                    self.assertEqual(repr(found), repr(wanted))


if __name__ == "__main__":
    unittest.main()
