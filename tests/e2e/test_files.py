"""What `sluice run` does to the files and streams that it is given."""

import os
import stat
import subprocess

from harness import SLUICE, Case

RECORD = '{"id":1}\n'


class FilesCase(Case):
    def shell(self, arguments, code=0):
        """Runs `sluice run` with redirections, and returns its standard error."""
        result = subprocess.run(
            ["sh", "-c", f'umask 022; exec "$0" run {arguments}', SLUICE],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )
        self.assertEqual(result.returncode, code, result.stderr)
        return result.stderr

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def assert_refused(self, arguments, cause):
        before = self.contents()
        self.assertIn(cause, self.shell(arguments, code=2))
        self.assertEqual(self.contents(), before)


class SameFileTest(FilesCase):
    def setUp(self):
        super().setUp()
        self.write("p.yaml", "{on_error: reject, steps: [append: t]}")
        for name in ("in", "table", "old", "config/tables/own.jsonl"):
            self.write(name, RECORD)
        self.write("a.proto", 'syntax = "proto3"; import "b.proto";')
        self.write("b.proto", 'syntax = "proto3";')
        (self.folder / "soft").symlink_to("in")
        (self.folder / "hard").hardlink_to(self.folder / "in")
        (self.folder / "dangling").symlink_to("new")
        self.common = "p.yaml --table t=table --proto a.proto --config config"

    def test_no_output_overwrites_what_is_read(self):
        for output in (
            "--output rejects=",
            "--output rejects=r --report ",
            "--output rejects=r --state ",
            "--output rejects=r --state s -o ",
        ):
            for name in ("in", "./soft", "hard"):
                for source in ("in", "< in"):
                    self.assert_refused(
                        f"{self.common} {output}{name} {source}", "one of the inputs"
                    )
        for name, role in {
            "table": "the table `t`",
            "p.yaml --format json": "the pipeline",
            "a.proto": "protobuf types",
            "b.proto": "protobuf types",
            "config/tables/own.jsonl": "--config",
        }.items():
            self.assert_refused(f"{self.common} in --output rejects=r -o {name}", role)

    def test_results_are_not_added_to_the_input_while_it_is_read(self):
        self.assert_refused(f"{self.common} in --output rejects=r >> in", "one of the inputs")

    def test_no_output_replaces_another(self):
        for outputs in (
            "--output rejects=old >> old",
            "--output rejects=new -o dangling",
            "--output rejects=r --report dangling --state new",
        ):
            self.assert_refused(f"{self.common} in {outputs}", "two outputs")

    def test_outputs_may_share_a_stream_or_a_device(self):
        self.shell(f"{self.common} /dev/null --output rejects=- --report /dev/null > both")
        self.assertEqual((self.folder / "both").read_text(), RECORD)


class OneInputTest(FilesCase):
    def setUp(self):
        super().setUp()
        self.write("p.yaml", "- dedupe: id")
        self.write("in", RECORD)

    def test_a_name_must_not_promise_another_format(self):
        for name in ("o.parquet", "o.PARQUET.gz", "o.xlsx", "o.avro", "o.xml"):
            self.assert_refused(f"p.yaml in -o {name}", "doesn't write that format")
        self.assert_refused("p.yaml in -o o.csv.bz2 --format csv", ".gz or .zst")
        self.assert_refused("p.yaml in -o o.binpb", "--format messages")
        self.assert_refused("p.yaml in --report r.csv", "would get JSON")
        self.write("rejecting.yaml", "{on_error: reject, steps: [none]}")
        self.assert_refused("rejecting.yaml in --output rejects=r.Xlsx --format csv", "`.xlsx`")

    def test_other_names_and_a_chosen_format_are_free(self):
        for name, flags in (("o.txt", "--state seen.db"), ("o.xml", "--format jsonl")):
            self.shell(f"p.yaml in -o {name} {flags}")
            self.assertEqual((self.folder / name).read_text(), RECORD)

    def test_a_dangling_link_is_followed(self):
        (self.folder / "volume").mkdir()
        for name in ("state", "out"):
            (self.folder / name).symlink_to(f"volume/{name}")
        for expected in (RECORD, ""):
            self.shell("p.yaml in --state state -o out")
            self.assertEqual((self.folder / "volume/out").read_text(), expected)
        self.shell("p.yaml in --state state --flush")
        self.assertEqual(os.listdir(self.folder / "volume"), ["out"])
        self.assertTrue((self.folder / "state").is_symlink())

    def test_a_link_that_leads_nowhere_is_refused(self):
        for name, target in (("unmounted", "volume/state"), ("loop", "loop")):
            (self.folder / name).symlink_to(target)
            self.assert_refused(f"p.yaml in --state {name}", f"can't write {name}")

    def test_only_its_owner_can_read_a_new_state(self):
        def modes():
            self.shell("p.yaml in --state state -o out")
            return [stat.S_IMODE((self.folder / name).stat().st_mode) for name in ("state", "out")]

        self.assertEqual(modes(), [0o600, 0o644])
        (self.folder / "state").chmod(0o640)
        self.assertEqual(modes(), [0o640, 0o644])

    def test_states_in_one_folder_are_locked_apart(self):
        first = self.start("run", "p.yaml", "--state", "a")
        first.stdin.write(RECORD)
        self.assertEqual(first.stdout.readline(), RECORD)
        self.assertIn("another run", self.shell("p.yaml in --state a", code=1))
        self.shell("p.yaml in --state b")

    def test_a_closed_stream_is_refused_if_it_is_needed(self):
        for arguments in ("p.yaml <&-", "p.yaml /dev/stdin <&-", "- in <&-"):
            self.assert_refused(arguments, "standard input is closed")
        self.assert_refused("p.yaml in >&-", "standard output is closed")
        self.shell("p.yaml in --report /dev/stderr 2>&-", code=2)

    def test_a_closed_stream_is_otherwise_harmless(self):
        self.shell("p.yaml in -o out --ledger --trace 1 <&- >&- 2>&-")
        self.assertEqual((self.folder / "out").read_text(), RECORD)
