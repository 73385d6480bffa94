"""What was masked or is secret stays in."""

import json

from harness import Case

SECRET = "tiger 7Qx9 lotus(-${vault}"


class LeakTest(Case):
    def test_no_error_quotes_a_part_of_a_key(self):
        for step in (
            "filter: parse_json($s)",
            "filter: parse_json('{\"k\":' + $s)",
            "filter: matches(x, $s)",
            "filter: matches(x, x + $s)",
            "filter: regex_replace(x, 'a', $s)",
            "filter: query($, $s + '[')",
            "filter: format_time(0, '%Y', $s)",
            "join: {table: t, key: x, table_key: parse_json($s)}",
            "filter_js: (item, idx, params) => JSON.parse(item.s)",
        ):
            with self.subTest(step):
                pipeline = f"""
                    required_params: s
                    tables: {{t: [{{x: a}}]}}
                    steps:
                      - map: {{set: {{h: 'hmac_sha256(x, $s)', s: $s}}}}
                      - {step}
                """
                flags = ["--param", f"s={SECRET}"]
                process = self.start_pipeline(pipeline, *flags)
                error = process.communicate('{"x": "a"}')[1]
                self.assertIn("step 2", error)
                self.assertNotRegex(error, "tiger|7Qx9|lotus|vault")

    def test_other_text_is_still_quoted(self):
        pipeline = "{params: {s: secret}, steps: [filter: 'hmac_sha256(parse_json(x), $s) > 0']}"
        self.assertIn("`oops`", self.run_pipeline(pipeline, stdin='{"x": "oops"}', code=1).stderr)

    def test_an_overwritten_field_of_json_is_gone(self):
        for text in ('{"a":{"password":1},"a":{}}', '{"u":[{"a":{"password":1},"a":2}]}'):
            for path in ("$..password", "a.password, u.a.password"):
                result = self.run_pipeline(f"- map:\n    remove: {path}", stdin=f"{text}\n" * 3)
                self.assertEqual(
                    result.stdout, (json.dumps(json.loads(text)).replace(" ", "") + "\n") * 3
                )

    def test_a_state_holds_nothing_that_was_removed(self):
        proto = self.write(
            "t.proto",
            """
            syntax = "proto2";
            import "google/protobuf/any.proto";
            message T { required int32 id = 1; optional string password = 2; optional google.protobuf.Any more = 3; }
        """,
        )
        start, password, unknown = b"\x08\x01", b"\x12\x07hunter2", b"\x78\x07"

        def message(own):
            more = b"\x0a\x03x/T\x12" + bytes([len(own)]) + own
            whole = (
                start + password * (password in own) + b"\x1a" + bytes([len(more)]) + more + unknown
            )
            return bytes([len(whole)]) + whole

        self.write("in.binpb", message(start + password + unknown))
        pipeline = (
            "{types: {input: T}, steps: [map: {remove: 'password, more.password'}, sort: id]}"
        )
        flags = [
            "--proto",
            proto,
            "--input-format",
            "messages",
            "--format",
            "messages",
            "--state",
            "state",
            "-o",
            "out",
        ]
        self.run_pipeline(pipeline, "in.binpb", *flags)
        self.assertNotIn(b"hunter2", (self.folder / "state").read_bytes())
        self.run_pipeline(pipeline, *flags, "--flush")
        self.assertEqual((self.folder / "out").read_bytes(), message(start + unknown))

    def test_no_row_is_removed_after_a_malformed_line(self):
        pipeline = "{on_error: reject, tables: {t: [{id: 1}, {id: 2}]}, steps: [diff: {table: t, key: id}]}"
        result = self.run_pipeline(
            pipeline, "--output", "rejects=r", stdin='{"id": 1}\n{"id": 2,}\n', code=1
        )
        self.assertEqual(result.stdout, "")
        self.assertIn("despite_rejects", result.stderr)
