"""What a failed call gives of its trace and of its scripts' logs."""

from harness import Case

SCRIPT = "foreach_js: 'r => { console.log(`saw`, r.n); return {m: r.n.toFixed()} }'"


def numbered(count):
    return "".join(f'{{"n":{n}}}\n' for n in range(1, count + 1))


class LastLinesTest(Case):
    def failure(self, pipeline, text, *flags):
        return self.run_pipeline(pipeline, *flags, stdin=text, code=1).stderr.splitlines()

    def test_the_trace_ends_with_the_record_at_fault(self):
        pipeline = "[map: {set: {m: n - 2}}, select: {q: 1 / m}]"
        lines = self.failure(pipeline, numbered(3), "--trace", "5")
        self.assertEqual(
            lines[:5],
            [
                "after 1:map:",
                '  {"n":1,"m":-1}',
                '  {"n":2,"m":0}',
                "after 2:select:",
                '  {"q":-1}',
            ],
        )
        self.assertIn("position 2", lines[5])

    def test_there_is_no_trace_unless_it_is_asked_for(self):
        [line] = self.failure("[map: {set: {m: n - 2}}, select: {q: 1 / m}]", numbered(3))
        self.assertIn("position 2", line)

    def test_logs_are_the_last_ones(self):
        *logs, error = self.failure(f"- {SCRIPT}", numbered(5000) + "{}\n" + numbered(5000))
        self.assertEqual(len(logs), 50)
        self.assertEqual(logs[0], "log: 1:foreach_js, position 4952: saw 4952")
        self.assertEqual(logs[-1], "log: 1:foreach_js, position 5001: saw undefined")
        self.assertIn("position 5001", error)

    def test_steps_inside_each_are_named(self):
        pipeline = f"- each: {{array: a, steps: [{SCRIPT}]}}"
        lines = self.failure(pipeline, '{"a":[{"n":1},{}]}', "--trace", "5")
        self.assertEqual(lines[:2], ["after 1.1:foreach_js:", '  {"m":"1"}'])
        self.assertIn("log: 1.1:foreach_js, position 1: saw undefined", lines)

    def test_a_false_check_has_them_too(self):
        pipeline = f"{{steps: [{SCRIPT}, tally: {{totals: {{n: count()}}}}], checks: [n == 2]}}"
        lines = self.failure(pipeline, numbered(1), "--trace", "5")
        self.assertIn("after 2:tally:", lines)
        self.assertIn("log: 1:foreach_js, position 1: saw 1", lines)

    def test_long_lines_of_many_steps_fit_through_grpc(self):
        server = self.serve()
        text = "".join(f'{{"n":{n},"text":"{"é" * 3000}"}}\n' for n in range(40))
        pipeline = (
            "[none, none, none, filter_js: 'r => { if (r.n == 30) throw r.text; return true }']"
        )
        *lines, error = self.failure(pipeline, text, "--trace", "31", "--server", server.address)
        self.assertIn("position 31", error)
        self.assertEqual(sum(line.startswith("after ") for line in lines), 4)
        self.assertTrue(lines[1].startswith('  {"n":30,') and lines[1].endswith("…"), lines[1])

    def test_a_key_stays_secret(self):
        pipeline = """
            params: {salt: pepper-and-salt}
            steps:
              - map: {set: {h: 'hmac_sha256(text(n), $salt)', copy: $salt}}
              - foreach_js: 'r => { console.log(r.copy); throw 1 }'
        """
        said = "\n".join(self.failure(pipeline, numbered(1), "--trace", "5"))
        self.assertEqual(said.count("(secret)"), 2, said)
        self.assertNotIn("pepper", said)
