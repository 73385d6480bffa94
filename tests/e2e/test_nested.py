"""What the command line shows of steps inside steps, and what it never shows of an HMAC's key."""

import json

from harness import Case, wait_for

KEY = "0f3a9c1e5b7d2468ace013579bdf02468ace13579bdf0a1b2c3d4e5f60718293"

ORDERS = """
on_error: reject
steps:
  - each: {array: l, steps: [filter: v != 1, map: {set: {w: 6 / v}}, sort: w]}
  - limit: 5
"""


class LedgerTest(Case):
    def test_inner_steps_have_lines_of_their_own(self):
        lines = '{"l": [{"v": 1}, {"v": 2}, {"v": 3}]} {"l": [{"v": 1}, {"v": 2}, {"v": 0}]} {}'
        report = self.folder / "report.json"
        self.sluice(
            "run",
            self.write("p.yaml", ORDERS),
            self.write("in.json", lines),
            f"--output=rejects={self.folder / 'rejects.jsonl'}",
            f"--report={report}",
        )
        columns = ("records_in", "used", "filtered", "rejected", "records_out")
        ledger = {
            step["step"]: [int(step[column]) for column in columns]
            for step in json.loads(report.read_text())["steps"]
        }
        self.assertEqual(
            list(ledger.items()),
            [
                ("1:each", [3, 2, 0, 1, 2]),
                ("1.1:filter", [6, 2, 1, 3, 4]),
                ("1.2:map", [4, 2, 0, 2, 3]),
                ("1.3:sort", [3, 2, 0, 1, 2]),
                ("2:limit", [2, 2, 0, 0, 2]),
            ],
        )

    def test_check_lists_them(self):
        printed = self.sluice("check", self.write("p.yaml", ORDERS)).stdout
        self.assertRegex(printed, r"1\.3:sort +gathers +ranges of w, within one array")

    def test_they_count_toward_the_limit(self):
        result = self.sluice("check", self.write("p.yaml", ORDERS), "--max-steps=4", code=1)
        self.assertIn("--max-steps", result.stderr + result.stdout)


class SecretsTest(Case):
    def shown(self, command, steps, *flags, default=KEY, code=0):
        """All that it prints but its results, which must not have the key."""
        text = f"{{params: {{salt: {default}}}, steps: [{steps}]}}"
        arguments = [self.write("p.yaml", text), *flags]
        if command == "run":
            arguments += [self.write("in.json", '{"e": "a"}'), "-o", self.folder / "out.jsonl"]
        result = self.sluice(command, *arguments, code=code)
        printed = result.stdout + result.stderr
        self.assertNotIn(KEY[:12], printed)
        return printed

    def test_check_hides_the_default(self):
        self.assertIn("salt (secret)", self.shown("check", "filter: 'hmac_sha256(e, $salt) > e'"))
        self.shown("check", "filter: 'hmac_sha256(e, $salt.eu) > e'", default=f"{{eu: {KEY}}}")
        self.shown("check", "map: {set: {k: $salt, h: 'hmac_sha256(e, k)'}}")
        self.shown("check", f"""sort: 'hmac_sha256(e, "{KEY}")'""", default="1")

    def test_a_server_neither_lists_nor_logs_it(self):
        text = f"{{params: {{salt: {KEY}}}, steps: [map: {{set: {{h: '%s'}}}}]}}"
        self.write("config/pipelines/hash.yaml", text % "hmac_sha256(e, $salt) + time($salt)")
        server = self.serve("--config", "config", listen="127.0.0.1:0")
        service = "sluice.v1.TransformService"
        job = {"job": {"name": "hash"}}
        answers = [
            server.grpcurl(f"{service}/ListPipelines"),
            server.grpcurl(f"{service}/Check", job),
            server.grpcurl(f"{service}/Transform", {**job, "inputs": [{"structs": [{"e": "a"}]}]}),
        ]
        self.write("config/pipelines/hash.yaml", text % "hmac_sha256(e, $salt")
        wait_for(lambda: "hash.yaml:1:" in server.log.read_text())
        for answer in answers:
            self.assertIn("(secret)", answer)
        self.assertNotIn(KEY[:12], "".join(answers) + server.log.read_text())

    def test_a_mistake_on_its_line_hides_it(self):
        for steps in ("filtr: hmac_sha256", "filter: 'hmac_sha256(e'", "{hmac_sha256 ]"):
            with self.subTest(steps):
                self.assertIn("p.yaml:1:", self.shown("check", steps, code=2))

    def test_errors_traces_logs_and_warnings_hide_it(self):
        hashed = "map: {set: {h: 'hmac_sha256(e, $salt)'}}, "
        given = [f"--param=salt={KEY}", "--trace=1"]
        for steps, code in [
            ("map: {set: {k: $salt}}", 0),
            ("filter: $salt + 1 > 0", 1),
            ("filter_js: 'e => { console.log(params); return e; }'", 0),
            ("filter: 'matches(e, $salt + \"(\")'", 2),
            ("filter: $salt == 1", 0),
        ]:
            with self.subTest(steps):
                printed = self.shown("run", hashed + steps, *given, default="null", code=code)
                self.assertIn("(secret)", printed)

    def test_a_key_that_is_wrong_is_not_quoted(self):
        for key in ("number(upper($salt))", "[upper($salt)][0] + 1"):
            printed = self.shown("run", f"filter: 'hmac_sha256(e, {key}) > e'", code=1)
            self.assertNotIn(KEY[:12].upper(), printed)
            self.assertIn("can't compute its key", printed)

    def with_keys(self, rows, steps, code, key="row.key"):
        """The same, for a pipeline that looks its key up in a table."""
        table = self.write("keys.json", json.dumps(rows))
        steps = (
            f"lookup: {{table: keys, key: e, into: row}}, {steps}"
            f"select: {{h: 'hmac_sha256(e, {key})'}}"
        )
        flags = [f"--table=keys={table}", "--trace=1"]
        return self.shown("run", steps, *flags, default="null", code=code)

    def test_a_key_from_a_table_is_not_traced(self):
        rows = [{"e": "a", "note": 'a "b", `c', "n": 7, "key": KEY}]
        for key in ("row.key", '"v1:" + row.key', "row.key ?? $salt"):
            with self.subTest(key):
                self.assertIn('"n":7,"key":"(secret)"', self.with_keys(rows, "", 0, key))

    def test_a_key_from_a_table_is_in_no_error_or_log(self):
        row = {"e": "a", "key": KEY}
        for rows, steps, code in [
            ([row, {"e": "a", "key": KEY[:20]}], "", 1),
            ([row], "filter: row.key > 1, ", 1),
            ([row], "filter: row.key == 1, ", 0),
            ([row], "filter_js: 'r => { console.log(r.row.key); return true; }', ", 0),
        ]:
            with self.subTest(steps):
                self.assertIn("(secret)", self.with_keys(rows, steps, code))

    def test_a_key_from_a_parameter_leaves_a_table_in_the_trace(self):
        printed = self.with_keys([{"e": "a", "tier": "pro"}], "", 0, key='text($salt) ?? "k"')
        self.assertIn('"tier":"pro"', printed)
