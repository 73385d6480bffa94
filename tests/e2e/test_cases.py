from harness import ROOT, Case

CASES = sorted(ROOT.glob("tests/cases/*.yaml")) + sorted(ROOT.glob("examples/*/cases.yaml"))


class CasesTest(Case):
    def test_every_case_at_every_batch_size_in_every_encoding(self):
        server = self.serve()
        for encoding in ("json", "documents", "records", "structs"):
            for size in ("1", "3", "0"):
                with self.subTest(encoding=encoding, size=size):
                    flags = [
                        "--server",
                        server.address,
                        "--encoding",
                        encoding,
                        "--batch-size",
                        size,
                    ]
                    self.assertIn(" 0 failed", self.sluice("test", *CASES, *flags).stdout)

    def test_every_case_when_everything_spills(self):
        self.assertIn(" 0 failed", self.sluice("test", *CASES, "--call-memory", "1").stdout)

    def test_a_case_can_fail(self):
        wrong = [
            "output: [{b: 2, a: 1}]",
            "output: [{a: 1, b: '2'}]",
            "output: [{a: 1, b: 2, c: null}]",
            "output: []",
            "outputs: {rest: []}",
            "error: [anything]",
            "warning: [anything]",
        ]
        text = "".join(f"- {{pipeline: [none], input: [{{a: 1, b: 2}}], {w}}}\n" for w in wrong)
        result = self.sluice("test", self.write("cases.yaml", text), code=1)
        self.assertIn(f"0 passed, {len(wrong)} failed", result.stdout)

    def run_rejecting_case(self, expectation, code):
        pipeline = "{on_error: reject, steps: [map: {set: {m: n + 1}}]}"
        text = f"- {{pipeline: {pipeline}, input: [{{n: 1}}, {{a: 1, b: 2}}], {expectation}}}"
        return self.sluice("test", self.write("cases.yaml", text), code=code).stdout

    def test_rejects_fail_a_case_that_does_not_expect_them(self):
        for expectation in ("output: [{n: 1, m: 2}]", "output: []", "warning: []"):
            with self.subTest(expectation):
                printed = self.run_rejecting_case(expectation, code=1)
                self.assertIn("1 record went to `rejects`", printed)
                self.assertIn("`n` is missing", printed)

    def test_an_expected_reject_lists_only_some_fields(self):
        for right in ("{}", "{position: 2}", "{record: {a: 1, b: 2}, step: '1:map'}"):
            with self.subTest(right):
                self.run_rejecting_case(f"outputs: {{rejects: [{right}]}}", code=0)
        for wrong in ("", "{position: 1}", "{text: null}", "{record: {a: 1}}", "{}, {}", "2"):
            with self.subTest(wrong):
                printed = self.run_rejecting_case(f"outputs: {{rejects: [{wrong}]}}", code=1)
                self.assertIn("of `rejects` differs", printed)

    def test_a_case_must_expect_something(self):
        result = self.sluice("test", self.write("cases.yaml", "- {pipeline: [none]}"), code=2)
        self.assertIn("must expect something", result.stderr)
