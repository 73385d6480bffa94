"""Protobuf types at the command line and under --config."""

import subprocess

import grpc
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from harness import ROOT, SLUICE, Case, records, wait_for
from sluice.v1.call_pb2 import TransformRequest, TransformResponse

CASES = ROOT / "tests/cases/types"
EXAMPLE = ROOT / "examples/invoices"
POINT = 'syntax = "proto3";\npackage p;\nmessage Point { int32 x = 1; string tag = 2; }\n'


def typed(steps, types="input: p.Point"):
    return f"types: {{{types}}}\nsteps: {steps}\n"


class CasesTest(Case):
    def test_cases_pass(self):
        protos = [f"--proto={path}" for path in CASES.glob("*.proto")]
        for size in ("0", "1"):
            result = self.sluice("test", *CASES.glob("*.yaml"), *protos, "--batch-size", size)
            self.assertIn(" 0 failed", result.stdout)
        self.sluice("test", EXAMPLE / "tests.yaml", "--proto", EXAMPLE / "shop.proto")

    def test_a_record_that_is_not_of_the_type_fails_its_case(self):
        case = "- {pipeline: {types: {input: p.Point}, steps: [none]}, input: [{y: 1}], error: y}"
        proto = self.write("p.proto", POINT)
        result = self.sluice("test", self.write("c.yaml", case), "--proto", proto, code=1)
        self.assertIn("a record of the input is no `p.Point`", result.stdout)

    def test_a_refusal_has_a_caret_in_the_file_that_was_given(self):
        text = "types: {input: p.Point}\nsteps:\n  - filter: x > 1 && tga == 'a'\n"
        files = [self.write(name, text).name for name in ("a.yaml", "b.yaml")]
        result = self.sluice("check", *files, "--proto", self.write("p.proto", POINT), code=2)
        self.assertEqual(
            result.stderr,
            "".join(
                f"{name}:3:22: step 1 (filter): `p.Point` has no field `tga`; did you mean `tag`?\n"
                "  - filter: x > 1 && tga == 'a'\n"
                "                     ^\n"
                for name in files
            ),
        )

    def test_a_pipeline_that_fitted_is_checked_again_for_other_types(self):
        flags = [self.pipeline(typed("[sort: tag]")), "--server", self.serve().address, "--proto"]
        self.sluice("check", *flags, self.write("p.proto", POINT))
        self.sluice("check", *flags, self.write("p.proto", POINT.replace("tag", "name")), code=2)

    def test_results_must_fit_the_input_type_only_as_messages(self):
        flags = [typed("[map: {set: {y: x}}]"), "--proto", self.write("p.proto", POINT)]
        self.run_pipeline(*flags)
        result = self.run_pipeline(*flags, "--format", "messages", code=2)
        self.assertIn("the field `y`, which `p.Point` lacks", result.stderr)


class ProtoFilesTest(Case):
    def check(self, *flags, code=0, name="p.Point"):
        pipeline = self.pipeline(typed("[none]", f"input: {name}"))
        return self.sluice("check", pipeline, *flags, code=code).stderr

    def importing(self, path, imported):
        text = f'syntax = "proto3";\nimport "{imported}";\nmessage Shape {{ p.Point at = 1; }}\n'
        return self.write(path, text)

    def test_a_file_from_windows(self):
        self.write("p.proto", "\ufeff// é\r\n" + POINT.replace("\n", "\r\n"))
        self.check("--proto", "p.proto")

    def test_mistakes_have_a_line_and_a_column(self):
        for wrong, shown in (
            ("\tint32 x = 1\r\n}", 'p.proto:4:1: Expected ";".'),
            ("\t/* é */ Piont x = 1;\r\n}", 'p.proto:3:10: "Piont" is not defined.'),
        ):
            self.write("p.proto", f'\ufeffsyntax = "proto3";\r\nmessage Point {{\r\n{wrong}')
            self.assertIn(shown, self.check("--proto", "p.proto", code=2))

    def test_imports_are_found_beside_the_file_and_in_folders(self):
        self.write("lib/geo/p.proto", POINT)
        self.check("--proto", self.importing("lib/geo/s.proto", "p.proto"), name="Shape")
        self.importing("app/s.proto", "geo/p.proto")
        refusal = self.check("--proto", "app/s.proto", code=2)
        self.assertIn("app/s.proto:2:8: can't find the import `geo/p.proto`", refusal)
        self.check("--proto", "app/s.proto", "--proto-path", "lib", name="Shape")

    def test_a_file_that_is_given_and_imported_counts_once(self):
        self.write("lib/geo/p.proto", POINT)
        self.importing("lib/s.proto", "geo/p.proto")
        self.check("--proto", "lib/geo/p.proto", "--proto", "lib/s.proto", name="Shape")

    def test_descriptor_sets(self):
        self.write("src/p.proto", POINT)
        self.importing("src/s.proto", "p.proto")
        for flags in (["-oall.desc", "--include_imports"], ["-opart.desc"]):
            subprocess.run(["protoc", "-Isrc", *flags, "s.proto"], cwd=self.folder, check=True)
        self.check("--proto", "all.desc", "--proto", "part.desc")
        self.assertIn("--include_imports", self.check("--proto", "part.desc", code=2))
        self.write("p.txt", POINT)
        self.assertIn("p.txt is no descriptor set", self.check("--proto", "p.txt", code=2))
        self.assertIn("can't read no.proto", self.check("--proto", "no.proto", code=2))


class NewerProtosTest(Case):
    OPTIONS = """
        syntax = "proto2";
        import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions {
          optional string note = 50000 [
            retention = RETENTION_SOURCE, targets = TARGET_TYPE_FIELD, targets = TARGET_TYPE_FILE,
            edition_defaults = {edition: EDITION_2023, value: "x"},
            feature_support = {edition_introduced: EDITION_2023}];
        }
        enum Kind {
          option deprecated_legacy_json_field_conflicts = true;
          option allow_alias = true;
          A = 0 [debug_redact = true];
          B = 0;
        }
        message M {
          repeated int32 n = 1 [debug_redact = true, packed = true, (note) = "x"];
          optional M inner = 2 [unverified_lazy = true];
          extensions 10 to 19 [verification = UNVERIFIED];
          extensions 20 [declaration = {number: 20, full_name: ".e", type: "int32"}];
        }"""
    NAMES = """
        syntax = "proto3";
        message M {
          string username = 1;
          optional string user_name = 2;
          map<string, int32> bytag = 3;
          map<string, int32> by_tag = 4;
          message Old {
            option deprecated_legacy_json_field_conflicts = true;
            int32 a_b = 1;
            int32 aB = 2;
          }
          Old old = 5;
        }"""

    def encode(self, proto, record, code=0):
        flags = ["--proto", self.write("m.proto", proto), "--format", "messages", "-o", "out"]
        result = self.run_pipeline(typed("[none]", "output: M"), *flags, stdin=record, code=code)
        return result.stderr if code else (self.folder / "out").read_bytes()[1:]

    def transform(self, file):
        """Sends descriptors as a client does, with a message whose fields 1 and 2 are set."""
        job = {
            "source": typed("[none]", "input: M"),
            "descriptors": FileDescriptorSet(file=[file]).SerializeToString(),
            "encoding": "ENCODING_JSON",
        }
        request = TransformRequest(
            job=job, inputs=[{"messages": {"messages": [b"\x08\x01\x10\x02"]}}]
        )
        with grpc.insecure_channel(self.serve().address) as channel:
            call = channel.unary_unary("/sluice.v1.TransformService/Transform")
            return TransformResponse.FromString(call(request.SerializeToString(), timeout=60))

    def test_options_that_change_no_message_are_ignored(self):
        self.assertEqual(self.encode(self.OPTIONS, '{"n": [1, 2]}'), b"\x0a\x02\x01\x02")
        self.write("config/types/m.proto", self.OPTIONS)
        self.sluice("health", "--server", self.serve("--config", "config").address)

    def test_a_slip_for_an_option_that_matters_is_refused(self):
        proto = self.OPTIONS.replace("packed", "pakced")
        self.assertIn('Option "pakced" unknown', self.encode(proto, "", code=2))

    def test_json_names_may_differ_only_in_case(self):
        record = (
            '{"username": "a", "userName": "b", "by_tag": {"k": 1}, "old": {"a_b": 3, "aB": 4}}'
        )
        self.assertEqual(
            self.encode(self.NAMES, record),
            b"\x0a\x01a\x12\x01b\x22\x05\x0a\x01k\x10\x01\x2a\x04\x08\x03\x10\x04",
        )

    def test_other_mistakes_are_still_found_beside_such_names(self):
        for right, wrong, shown in (
            ("string username", "string userName", "m.proto:5:27: The JSON camel-case name"),
            ("user_name = 2", "user_name = 2 [packed = true]", "m.proto:5:20: [packed = true]"),
        ):
            self.assertIn(shown, self.encode(self.NAMES.replace(right, wrong), "", code=2))

    def test_a_client_may_send_such_names(self):
        fields = [
            {"name": name, "number": number, "type": "TYPE_INT32", "label": "LABEL_OPTIONAL"}
            for number, name in enumerate(("username", "user_name"), 1)
        ]
        file = {
            "name": "m.proto",
            "syntax": "proto3",
            "message_type": [{"name": "M", "field": fields}],
        }
        self.assertEqual(self.transform(file).outputs[0].json, b'{"username":1,"user_name":2}\n')

    def test_an_edition_is_named_as_the_cause(self):
        refusal = self.encode('// New\nedition = "2023";\nmessage M {}', "", code=2)
        self.assertRegex(refusal, "m.proto:2:1: .* doesn't support protobuf editions")
        with self.assertRaisesRegex(grpc.RpcError, "m.proto.* support protobuf editions"):
            self.transform({"name": "m.proto", "syntax": "editions"})


class FormatsTest(Case):
    def setUp(self):
        super().setUp()
        self.proto = f"--proto={self.write('p.proto', POINT)}"

    def read(self, form, *arguments, pipeline=None, code=0):
        pipeline = pipeline or typed("[none]")
        return self.run_pipeline(
            pipeline, self.proto, "--input-format", form, *arguments, code=code
        )

    def test_each_file_is_one_message(self):
        result = self.read("message", self.write("a", b"\x08\x07"), self.write("b", b""))
        self.assertEqual(records(result.stdout), [{"x": 7, "tag": ""}, {"x": 0, "tag": ""}])

    def test_delimited_messages_come_back_as_they_were(self):
        long = b"\x12\xc8\x01" + b"a" * 200
        data = (b"\x02\x08\x07" + b"\x00" + b"\xcb\x01" + long) * 10_000
        command = [SLUICE, "run", self.pipeline(typed("[none]")), self.proto]
        command += ["--input-format", "messages", "--format", "messages"]
        self.assertEqual(subprocess.check_output(command, input=data), data)

    def test_broken_framing_fails_and_says_where(self):
        for data, shown in (
            (b"\x02\x08\x07\x05\x08", "message 2 of in, at byte 3, is cut short"),
            (b"\xff" * 11, "message 1 of in, at byte 0, has no valid length"),
            (b"\xff\xff\xff\xff\x07", "--max-record"),
        ):
            self.write("in", data)
            self.assertIn(shown, self.read("messages", "in", code=1).stderr)

    def test_an_output_without_a_type_is_json_lines(self):
        self.write("in", b"\x02\x08\x07\x01\x08")
        flags = ["in", "--format", "messages", "-o", "out", "--output", "rejects=rejects"]
        self.read("messages", *flags, pipeline=typed("[none]") + "on_error: reject")
        self.assertEqual((self.folder / "out").read_bytes(), b"\x02\x08\x07")
        [reject] = records((self.folder / "rejects").read_text())
        self.assertEqual(reject["position"], 2)

    def test_a_tables_name_can_give_it_another_format(self):
        steps = "[lookup: {table: t, key: x, value: tag, into: tag}]"
        pipeline = typed(steps, "input: p.Point, tables: {t: p.Point}")
        self.write("t.jsonl", '{"x": 7, "tag": "a"}')
        self.write("t.binpb", b"\x05\x08\x07\x12\x01a")
        self.write("json", '{"x": 7}')
        self.write("messages", b"\x02\x08\x07")
        for form, table in (("messages", "t=t.jsonl"), ("json", "t=t.binpb")):
            result = self.read(form, form, "--table", table, pipeline=pipeline)
            self.assertEqual(records(result.stdout), [{"x": 7, "tag": "a"}])


class ConfigTest(Case):
    def setUp(self):
        super().setUp()
        self.write("config/types/geo/p.proto", POINT)
        self.write("config/pipelines/keep.yaml", typed("[map: {keep: tag}]"))
        self.write("in", b"\x12\x01a")

    def keep(self, server):
        flags = ["--named", "keep", "in", "--input-format", "message", "--server", server.address]
        return records(self.sluice("run", *flags).stdout)

    def test_a_misfit_or_a_broken_file_stops_start_up(self):
        command = ["serve", "--config", "config", "--listen", "unix:s"]
        self.write("config/pipelines/keep.yaml", typed("[sort: tga]"))
        self.assertIn("keep.yaml:2:15: step 1 (sort)", self.sluice(*command, code=2).stderr)
        self.write("config/types/geo/p.proto", POINT + "}")
        self.assertIn("p.proto:4:1", self.sluice(*command, code=2).stderr)

    def test_reloading_keeps_the_last_types_that_fit(self):
        server = self.serve("--config", "config")
        for text, logged in (
            (POINT + "}", "p.proto:4:1"),
            (POINT.replace("tag", "label"), "has no field `tag`"),
        ):
            self.write("config/types/geo/p.proto", text)
            wait_for(lambda logged=logged: logged in server.log.read_text())
            self.assertEqual(self.keep(server), [{"tag": "a"}])
        self.write("config/pipelines/keep.yaml", typed("[map: {keep: label}]"))
        wait_for(lambda: self.keep(server) == [{"label": "a"}])
