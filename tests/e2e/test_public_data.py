import json
import unittest
from collections import Counter
from decimal import Decimal

from harness import SHARED, Case, parse, records

DATA = SHARED / "data"
CHINOOK = DATA / "chinook/ChinookData.json"


def setUpModule():
    if not DATA.is_dir():
        raise unittest.SkipTest("the public test data is absent; SLUICE_SHARED names its folder")


class PublicDataTest(Case):
    def results(self, pipeline, *arguments):
        return records(self.run_pipeline(pipeline, *arguments).stdout)

    def test_shared_cases(self):
        server = self.serve("--script-timeout", "1s")
        features = SHARED / "cases/features"
        names = ("traps", "nested", "reports", "windows", "faults", "enums", "clocks")
        files = [*sorted(SHARED.glob("cases/*.yaml")), *(features / f"{n}.yaml" for n in names)]
        flags = ["--server", server.address, "--proto", features / "enums.proto"]
        result = self.sluice("test", *files, *flags)
        self.assertIn(" 0 failed", result.stdout)

    def test_json_test_suite(self):
        server = self.serve()
        seen = Counter()
        for path in sorted(DATA.glob("JSONTestSuite/**/[yn]_*.json")):
            with self.subTest(path.name):
                record = self.write("record.json", b'{"v":' + path.read_bytes() + b"}")
                valid = path.name.startswith("y")
                result = self.run_pipeline(
                    "- none", record, "--server", server.address, code=0 if valid else 1
                )
                if valid:
                    self.assertEqual(records(result.stdout), [parse(record.read_text())])
                seen[valid] += 1
        self.assertEqual(seen, {True: 95, False: 186})

    def test_jsonpath_compliance_suite(self):
        tests = json.loads(next(DATA.glob("jsonpath-cts/**/cts.json")).read_text())["tests"]
        lines = "".join(
            json.dumps({"n": n, "path": test["selector"], "in": test.get("document", {})}) + "\n"
            for n, test in enumerate(tests)
        )
        pipeline = """- map: {set: {out: 'try(query($["in"], path), "refused")'}, keep: [n, out]}"""
        results = self.run_pipeline(pipeline, stdin=lines).stdout.split("\n")[:-1]
        self.assertEqual((len(tests), len(results)), (703, 703))
        for test, result in zip(tests, results, strict=True):
            with self.subTest(test["name"]):
                self.assertIn(
                    json.loads(result)["out"], test.get("results", [test.get("result", "refused")])
                )

    def test_invoice_lines_total_to_each_invoice(self):
        pipeline = """
            tables:
              sums:
                from: shop
                steps:
                  - redirect: InvoiceLine
                  - aggregate: {by: InvoiceId, totals: {lines: sum(UnitPrice * Quantity)}}
            steps: [redirect: Invoice, join: {table: sums, key: InvoiceId}, filter: lines == Total]
        """
        invoices = self.results(pipeline, CHINOOK, "--table", f"shop={CHINOOK}")
        self.assertEqual(len(invoices), 412)
        self.assertEqual(sum(invoice["lines"] for invoice in invoices), Decimal("2328.6"))

    def test_revenue_per_genre_per_year(self):
        pipeline = """
            tables:
              invoices: {from: shop, steps: [redirect: Invoice]}
              tracks: {from: shop, steps: [redirect: Track]}
              genres: {from: shop, steps: [redirect: Genre]}
            steps:
              - redirect: InvoiceLine
              - lookup: {table: invoices, key: InvoiceId, value: InvoiceDate, into: date}
              - lookup: {table: tracks, key: TrackId, value: GenreId, into: GenreId}
              - join: {table: genres, key: GenreId}
              - aggregate:
                  by: {genre: Name, year: "substring(date, 0, 4)"}
                  totals: {revenue: sum(UnitPrice * Quantity)}
        """
        shop = parse(CHINOOK.read_text(encoding="utf-8-sig"))
        years = {invoice["InvoiceId"]: invoice["InvoiceDate"][:4] for invoice in shop["Invoice"]}
        names = {genre["GenreId"]: genre["Name"] for genre in shop["Genre"]}
        genres = {track["TrackId"]: names[track["GenreId"]] for track in shop["Track"]}
        expected = Counter()
        for line in shop["InvoiceLine"]:
            expected[genres[line["TrackId"]], years[line["InvoiceId"]]] += (
                line["UnitPrice"] * line["Quantity"]
            )
        rows = self.results(pipeline, CHINOOK, "--table", f"shop={CHINOOK}")
        self.assertEqual({(row["genre"], row["year"]): row["revenue"] for row in rows}, expected)

    def test_tracks_dedupe_by_name(self):
        self.assertEqual(len(self.results("[redirect: Track, dedupe: Name]", CHINOOK)), 3257)

    def test_todos_group(self):
        groups = self.results(
            "[redirect: todos, sort: completed, group: completed]",
            DATA / "jsonplaceholder/data.json",
        )
        self.assertEqual(
            [(g["id"]["completed"], len(g["items"])) for g in groups], [(False, 110), (True, 90)]
        )

    def test_forecasts_pivot(self):
        sizes = set()
        for path in sorted(DATA.glob("open-meteo/*.json")):
            for part, arrays in parse(path.read_text()).items():
                if part in ("hourly", "daily"):
                    rows = self.results(
                        json.dumps([{"pivot": {"path": part, "select_paths": list(arrays)}}]), path
                    )
                    self.assertEqual({name: [row[name] for row in rows] for name in arrays}, arrays)
                    sizes.add((part, len(rows)))
        self.assertLessEqual({("hourly", 168), ("daily", 7)}, sizes)
