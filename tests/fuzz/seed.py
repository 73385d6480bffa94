"""Writes first inputs for each fuzzer, from the cases and the reference, under a folder."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = "".join(path.read_text() for path in sorted(ROOT.glob("tests/cases/*.yaml")))
FUNCTIONS = (ROOT / "docs/functions.md").read_text()

SEEDS = {
    "json": ["\3" + text for text in re.findall(r"input: (?:&\w+ )?(\[.*)", CASES)]
    + ['\0{"a":1}\r\n{"a":\n{"b":"\\u00e9"}\n', '\5{\n  "a": [\n    1\n  ]\n}\n'],
    "csv": [
        f"\3{chr(options)}{text}"
        for options in range(7)
        for text in (
            'a,b\r\n1.5,true\r\n"[""x""]","y\nz"\r\n',
            "\ufeffsep=;\nTitle;\n;\na;b\n1.234,5;=x",
            'a, b\n1, "2, 3"\n',
        )
    ],
    "expression": re.findall(r"`(.*?)`", FUNCTIONS) + ["a > 1 && !(b in l) ? o.l[-1] ?? 2 : a % 2"],
    "json_path": ["$..l[?@.a >= 1 && !match(@.b, 'x.')][::-1]", "o['l', \"a\"][*]"]
    + ["$[?length(@) == count($.*) || value(@..a) != null || search(@, $.b)]"],
    "pipeline": re.findall(r"pipeline: (\{.*)", CASES)
    + [path.read_text() for path in ROOT.glob("examples/*/pipeline.yaml")],
    # {"a": [true]} as a Record and as a Struct, with each choice of what is read.
    "typed": [
        chr(2 * reads + dialect) + record
        for reads in range(5)
        for dialect, record in enumerate(
            ["\n\v\n\6:\4\n\2\20\1\22\1a", "*\r\n\v\n\1a\22\0062\4\n\2 \1"]
        )
    ],
    "state": [chr(pipeline) + chr(pipeline % 4) + "\5\0\0\1" for pipeline in range(22)],
    "messages": [chr(schema) + "\x08\x01\x12\x02\x08\x01\x1a\x01a" for schema in range(32)],
}

for name, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / name
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_text(seed)
