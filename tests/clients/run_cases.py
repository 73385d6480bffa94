import json
import sys
from decimal import Decimal

import sluice
from sluice._messages import dumps


def decode(text):
    record = json.loads(text, parse_float=Decimal)
    # Python would respell some numbers, such as -0.
    return record if dumps(record) == text.encode() else text.encode()


client = sluice.Client()
for case in map(json.loads, sys.stdin):
    inputs = {name: map(decode, texts) for name, texts in case["inputs"].items()}
    main, answer = [], {}
    results = client.stream(
        case["source"], inputs.pop(""), tables=inputs, params=json.loads(case["params"])
    )
    try:
        for record in results:
            main.append(record)
        answer["warnings"] = "\n".join(warning.message for warning in results.report.warnings)
    except sluice.SluiceError as error:
        answer["error"] = str(error)
    outputs = {"": main, **results.outputs}
    answer["outputs"] = {
        name: [dumps(record).decode() for record in records] for name, records in outputs.items()
    }
    print(json.dumps(answer))
