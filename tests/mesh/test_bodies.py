"""What becomes of bodies, in both of Envoy's modes."""

import gzip
import json
import zlib
from itertools import product

import grpc
from harness import records, wait_for
from mesh import JSON, SECRET, MeshCase, Message, people, route

LONG_ID = 123456789012345678901234567890
CUSTOMER = f'{{"id": {LONG_ID}, "due": 19.90, "email": "{SECRET}@x.org", "phone": "{SECRET}"}}'
SCRUBBED = f'{{"id":{LONG_ID},"due":19.90,"email":"***@x.org"}}'
LINES = {"content-type": "application/x-ndjson"}
GZIP = JSON | {"content-encoding": "gzip"}
CHUNKED = JSON | {"transfer-encoding": "chunked"}
TENANT = JSON | {"x-tenant": "007"}
PERSON = people.Person(id=2**64 - 1, name="Jo", email=f"{SECRET}@x.org", phone=SECRET)
SCRUBBED_PERSON = people.Person(id=2**64 - 1, name="Jo", email="***@x.org")

MALFORMED = [
    CUSTOMER[:-1],
    f"[{CUSTOMER}",
    f"[{CUSTOMER},]",
    f"[{CUSTOMER}, 1]",
    f"[{CUSTOMER}][{CUSTOMER}]",
    f"[{CUSTOMER}]\n{CUSTOMER}",
    f"{CUSTOMER} {CUSTOMER}",
    f"{CUSTOMER} []",
    f"{CUSTOMER} {SECRET}",
    f'"{SECRET}"',
    f'{{"email": {SECRET}}}',
    " ",
]


class BufferedTest(MeshCase):
    pipelines = {
        "adults": "- filter: age >= 18",
        "twice": "- explode: copies",
        "envelope": "- each: {array: data, steps: [{filter: age >= 18}, {select: {age: age}}]}",
        "rejects": "{on_error: reject, steps: [none]}",
        "routes": "- route: {large: total > 100}",
        "role": "{params: {userRole: guest}, steps: [{select: {role: $userRole}}]}",
        "lookup": f"""
          tables: {{keys: [{{id: 1, key: {SECRET}}}]}}
          steps:
            - lookup: {{table: keys, key: id, value: key, into: key}}
            - map: {{set: {{n: key + 1}}}}""",
        "salted": f"{{params: {{salt: {SECRET}}}, steps: [{{select: {{id: $salt + id}}}}]}}",
        "literal": f"""- select: {{id: 'sha256("{SECRET}" + id)'}}""",
        "page": """
          - validate: {it is a page: data != null}
          - each: {array: data, steps: [{select: {age: age}}]}""",
        "named": """
          types: {input: people.v1.Query}
          steps:
            - validate: {a name is short: length(name) < 5, a name is a number: number(name) > 0}
            - map: {set: {name: 'replace(name, "7", "8")'}}""",
    }
    types = {
        "checked": """
          syntax = "proto3";
          package checked;
          import "people.proto";
          service People { rpc Get(people.v1.Query) returns (people.v1.Person); }"""
    }
    routes = [
        *(route(f"/out/{name}", {"sluice-response": name}) for name in [*pipelines, "absent"]),
        *(route(f"/in/{name}", {"sluice-request": name}) for name in [*pipelines, "absent"]),
        route("/out/scrub", {}),
        route("/role", {"sluice-response": "role", "sluice-param-userrole": "X-Role"}),
        route("/slip", {"sluice-response": "role", "sluice-param-rol": "x-role"}),
        route(
            "/checked.People/",
            {"sluice-request": "named", "sluice-response": "scrub-person"},
            "grpc_service",
        ),
        route("/untyped.People/", {}, "grpc_service"),
    ]

    def assert_bad_gateway(self, response):
        self.assert_problem(response, 502)
        self.assertEqual(
            response.json(),
            {
                "title": "Bad Gateway",
                "status": 502,
                "detail": "the response could not be transformed",
            },
        )

    # Responses.

    def test_a_response_is_scrubbed_and_keeps_its_shape_and_digits(self):
        for body, headers, expected in [
            (CUSTOMER, JSON, SCRUBBED),
            (CUSTOMER, CHUNKED, SCRUBBED),
            (f"\ufeff\n {CUSTOMER}\r\n", JSON, SCRUBBED),
            (CUSTOMER, {"content-type": 'Application/HAL+json; charset="UTF-8"'}, SCRUBBED),
            (f"[{CUSTOMER}]", JSON, f"[{SCRUBBED}]"),
            (f"[\n  {CUSTOMER},\n  {CUSTOMER}\n]\n", JSON, f"[{SCRUBBED},{SCRUBBED}]"),
            ("[ ]", JSON, "[]"),
            ('{"email": null}', JSON, '{"email":null}'),
            (f'{{"\\u0070hone": "{SECRET}"}}', JSON, "{}"),
            (f'{{"a": {{"phone": "{SECRET}"}}, "a": 1}}', JSON, '{"a":1}'),
            (f'{{"email": "{SECRET}@x.org", "email": "a@x.org"}}', JSON, '{"email":"***@x.org"}'),
            ('[{"a": "][\\"}\\n\\\\",\n"b": {\n}}]', JSON, '[{"a":"][\\"}\\n\\\\","b":{}}]'),
            (CUSTOMER, LINES, f"{SCRUBBED}\n"),
            (f"{CUSTOMER}\n{CUSTOMER}\n", LINES, f"{SCRUBBED}\n{SCRUBBED}\n"),
            (f"{CUSTOMER}\n{CUSTOMER}\n", JSON, f"{SCRUBBED}\n{SCRUBBED}\n"),
        ]:
            with self.subTest(body=body, headers=headers):
                response = self.fetch(body, headers)
                self.assertEqual((response.status, response.body.decode()), (200, expected))
                length = str(len(expected)) if self.mode == "BUFFERED" else None
                self.assertEqual(response.headers.get("content-length"), length)

    def test_one_object_needs_one_result(self):
        self.assertEqual(self.fetch('{"age": 20}', path="/out/adults").json(), {"age": 20})
        self.assert_bad_gateway(self.fetch('{"age": 2}', path="/out/adults"))
        self.assert_bad_gateway(self.fetch('{"copies": [{}, {}]}', path="/out/twice"))
        self.assert_problem(self.call("/in/adults", b'{"age": 2}'), 422)
        self.assertEqual(self.fetch('[{"age": 2}]', path="/out/adults").body, b"[]")
        response = self.fetch('{"age": 2}', LINES, path="/out/adults")
        self.assertEqual((response.status, response.body), (200, b""))

    def test_each_reaches_into_an_envelope(self):
        body = json.dumps({"data": [{"age": 2}, {"age": 20, "name": SECRET}], "next": 7})
        self.assertEqual(
            self.fetch(body, path="/out/envelope").json(), {"data": [{"age": 20}], "next": 7}
        )

    def test_validate_stops_what_is_not_an_envelope(self) -> None:
        self.assertEqual(self.fetch('{"data": []}', path="/out/page").body, b'{"data":[]}')
        self.assert_bad_gateway(self.fetch(CUSTOMER, path="/out/page"))

    def test_a_response_that_cannot_be_transformed_becomes_502(self):
        packed = gzip.compress(CUSTOMER.encode())
        for body, headers, status in [
            *((body, JSON | {"x-owner": SECRET}, 200) for body in MALFORMED),
            (f"{CUSTOMER}\n" * 5000 + SECRET, LINES, 200),
            (f'{{"email": ["{SECRET}"]}}', JSON, 201),
            (CUSTOMER.encode("utf-16"), JSON, 200),
            (CUSTOMER, {}, 200),
            (CUSTOMER, {"content-type": "text/plain"}, 200),
            (CUSTOMER, CHUNKED | {"content-type": "text/html"}, 200),
            (CUSTOMER, {"content-type": "application/json; charset=utf-7"}, 200),
            (CUSTOMER, {"content-type": "application/json; a=b, text/html"}, 200),
            (packed, JSON, 200),
            (packed[:-1], GZIP, 200),
            (packed + SECRET.encode(), GZIP, 200),
            (CUSTOMER, GZIP, 200),
            (gzip.compress(packed), JSON | {"content-encoding": "gzip, gzip"}, 200),
            (zlib.compress(CUSTOMER.encode()), JSON | {"content-encoding": "deflate"}, 200),
            (f'{{"inner": "{SECRET}"}}', JSON, 206),
            (f'{{"inner": "{SECRET}"}}', JSON | {"content-range": "bytes 9-27/99"}, 200),
        ]:
            with self.subTest(body=body[:200], headers=headers):
                self.assert_bad_gateway(self.fetch(body, headers, status))

    def test_a_pipeline_that_is_unknown_or_has_named_outputs_is_refused(self):
        for name in ("absent", "rejects", "routes"):
            with self.subTest(name):
                self.assert_bad_gateway(self.fetch(CUSTOMER, path=f"/out/{name}"))
                self.service.requests.clear()
                self.assert_problem(self.call(f"/in/{name}", b"{}"), 500)
                self.assertEqual(self.service.requests, [])
        wait_for(lambda: "the named output `large`" in self.server.log.read_text())

    def test_an_error_keeps_its_status_and_is_transformed_or_emptied(self):
        response = self.fetch(CUSTOMER, status=409)
        self.assertEqual((response.status, response.body.decode()), (409, SCRUBBED))
        for body, headers, status, path in [
            (f"<p>{SECRET}</p>", {"content-type": "text/html"}, 404, "/"),
            (f"<p>{SECRET}</p>" * 20000, CHUNKED, 500, "/"),
            (SECRET, {"location": "/there"}, 302, "/"),
            (CUSTOMER[:-1], JSON, 400, "/"),
            (CUSTOMER, GZIP, 503, "/"),
            (CUSTOMER, JSON, 403, "/out/absent"),
        ]:
            with self.subTest(status):
                response = self.fetch(body, headers | {"retry-after": "5"}, status, path)
                self.assertEqual((response.status, response.body), (status, b""))
                self.assertEqual(response.headers["retry-after"], "5")
                self.assertEqual(
                    {"content-encoding", "content-type"} & set(response.headers), set()
                )

    def test_an_empty_body_passes(self):
        for body, headers, status, path in [
            ("", JSON, 200, "/"),
            ("", {}, 204, "/"),
            ("", CHUNKED, 200, "/"),
            ("", CHUNKED | {"content-type": "text/html"}, 200, "/"),
            ("", CHUNKED | GZIP, 200, "/"),
            (gzip.compress(b""), GZIP, 200, "/"),
            ("", CHUNKED, 200, "/out/absent"),
        ]:
            with self.subTest(headers=headers, path=path):
                response = self.fetch(body, headers, status, path)
                self.assertEqual((response.status, response.body), (status, b""))
        self.service.answer = Message(CUSTOMER.encode())
        for body in (b"", iter([])):
            self.assertEqual(self.call("/orders", body, {}).body.decode(), SCRUBBED)
            self.assertEqual(self.service.requests[-1].body, b"")

    def test_there_is_no_way_around(self):
        asks = ["range", "if-range", "accept-encoding", "grpc-accept-encoding"]
        claims = ["etag", "digest", "content-digest", "repr-digest", "content-md5", "accept-ranges"]
        self.service.answer = Message(
            gzip.compress(CUSTOMER.encode()), GZIP | dict.fromkeys(claims, "x") | {"age": "1"}
        )
        choices = {"sluice-response": "adults", "sluice-request": "absent"}
        for method, expected in (("GET", SCRUBBED), ("HEAD", "")):
            response = self.call("/", None, dict.fromkeys(asks, "x") | choices, method)
            self.assertEqual((response.status, response.body.decode()), (200, expected))
            self.assertEqual(set(asks) & set(self.service.requests[-1].headers), set())
            self.assertEqual({*claims, "content-encoding"} & set(response.headers), set())
            self.assertIn(response.headers.get("content-length"), (None, str(len(SCRUBBED))))
            self.assertEqual(response.headers["age"], "1")

    def test_a_read_loses_its_conditions_and_a_write_keeps_them(self) -> None:
        self.service.answer = Message(CUSTOMER.encode())
        conditions = dict.fromkeys(["if-none-match", "if-match", "if-modified-since"], "x")
        for method, expected in (("GET", set()), ("HEAD", set()), ("POST", set(conditions))):
            self.call("/", None, conditions, method)
            self.assertEqual(set(conditions) & set(self.service.requests[-1].headers), expected)

    def test_limits(self):
        self.start_sluice("--max-record", "64KiB", "--call-memory", "1MiB")
        large = f'{{"email": "{SECRET}", "text": "{"a" * 70_000}"}}'
        many = f"{CUSTOMER}\n" * 2000
        self.assertEqual(self.fetch(many, LINES).body.decode(), f"{SCRUBBED}\n" * 2000)
        self.assert_bad_gateway(self.fetch(large))
        self.assert_bad_gateway(self.fetch(gzip.compress(many.encode()), GZIP | LINES))
        self.assert_bad_gateway(self.fetch(many * 10, LINES))
        self.assert_bad_gateway(self.fetch(many * 40, LINES))
        for body, headers in ((large.encode(), {}), (gzip.compress(b" " * 10**8), GZIP)):
            response = self.call("/orders", body, TENANT | headers)
            self.assert_problem(response, 400)
            self.assertIn("--max-record", response.json()["detail"])
        self.assertLess(self.server.peak_mib(), 100)

    def test_an_export_may_be_larger_than_envoys_buffer(self):
        body = "[" + ",".join([CUSTOMER] * 50_000) + "]"
        response = self.fetch(body, path="/exports")
        self.assertTrue(response.body.decode() == "[" + ",".join([SCRUBBED] * 50_000) + "]")
        self.assert_bad_gateway(self.fetch(body[:-1], path="/exports"))
        if self.mode == "BUFFERED":
            self.assertEqual(self.fetch(body).status, 500)

    # Requests.

    def test_a_request_is_reshaped(self):
        self.service.answer = Message(CUSTOMER.encode(), status=201)
        order = f'{{"customer": {LONG_ID}, "items": [{{"price": 1.10}}], "admin": true}}'.encode()
        expected = f'{{"tenant":"007","customer_id":{LONG_ID},"lines":[{{"price":1.10}}]}}'
        for path, body, headers in [
            ("/orders", order, {"content-md5": "x"}),
            ("/orders", iter([order[:9], order[9:]]), {}),
            ("/orders", gzip.compress(order), GZIP),
            ("//a/../ORDERS", order, {}),
            ("/%6frders", order, {}),
        ]:
            response = self.call(path, body, TENANT | headers)
            self.assertEqual((response.status, response.body.decode()), (201, SCRUBBED))
            seen = self.service.requests.pop()
            self.assertEqual(seen.body.decode(), expected)
            self.assertEqual({"content-encoding", "content-md5"} & set(seen.headers), set())

    def test_an_invalid_request_gets_422_with_its_reasons(self):
        response = self.call("/orders", b'[{"customer": 1, "items": [1]}, {"items": []}]', TENANT)
        self.assert_problem(response, 422)
        problem = response.json()
        self.assertEqual(problem["reasons"], ["an order has items", "the customer is known"])
        self.assertEqual((problem["step"], problem["position"]), ("1:validate", 2))
        self.assertEqual(self.service.requests, [])

    def test_a_bad_request_gets_400(self):
        order = b'{"customer": 1, "items": [1]}'
        for body, headers, words in [
            (order[:-1], TENANT, "line 1"),
            (order + order, TENANT, f"at byte {len(order) + 1}"),
            (order, TENANT | {"content-type": "text/plain"}, "`content-type`"),
            (order, TENANT | GZIP, "gzip"),
            (order, JSON, "needs the header `x-tenant`"),
            (order, JSON | {"x-tenant": b"\xff"}, "not UTF-8"),
        ]:
            with self.subTest(words):
                response = self.call("/orders", body, headers)
                self.assert_problem(response, 400)
                self.assertIn(words, response.json()["detail"])
        for body in MALFORMED:
            with self.subTest(body):
                self.assert_problem(self.call("/in/adults", body.encode()), 400)
        self.assertEqual(self.service.requests, [])

    def test_the_service_gets_only_the_value_that_was_checked(self):
        self.call("/in/adults", b'{"age": 2, "age": 20}')
        self.assertEqual(self.service.requests[-1].body, b'{"age":20}')

    def test_a_refusal_quotes_no_table_parameter_or_expression(self) -> None:
        for name in ("lookup", "salted", "literal"):
            with self.subTest(name):
                response = self.call(f"/in/{name}", b'{"id": 1}')
                self.assert_problem(response, 422)
                self.assertNotIn(SECRET.encode(), response.body)

    def test_an_empty_write_of_json_gets_400(self):
        for method, (body, headers) in product(
            ("POST", "PUT", "PATCH"),
            [
                (b"", {}),
                ([], {}),
                (gzip.compress(b""), GZIP),
                (b"", {"content-type": "Application/Merge-Patch+JSON; charset=latin1"}),
                (b"", {"content-type": "text/plain, application/json"}),
            ],
        ):
            with self.subTest(method=method, body=body, headers=headers):
                response = self.call("/orders", body, TENANT | headers, method)
                self.assert_problem(response, 400)
                self.assertIn("the body is empty", response.json()["detail"])
        self.assert_problem(self.call("/orders", [], JSON), 400)
        self.assertEqual(self.service.requests, [])

    def test_other_requests_may_be_empty(self):
        self.service.answer = Message(b"{}")
        for path, method, headers in [
            ("/orders", "GET", TENANT),
            ("/orders", "DELETE", TENANT),
            ("/orders", "POST", TENANT | LINES),
            ("/", "POST", JSON),
        ]:
            with self.subTest(path=path, method=method, headers=headers):
                self.assertEqual(self.call(path, b"", headers, method).status, 200)
        self.assert_problem(self.call("/orders", b"{}", TENANT, "DELETE"), 422)

    def test_a_body_that_envoy_does_not_send_passes_as_it_is(self):
        self.service.answer = Message(CUSTOMER.encode())
        upload = bytes(range(256)) * 1000
        response = self.call("/out/scrub", upload, {"content-type": "image/png"})
        self.assertTrue(self.service.requests[-1].body == upload)
        self.assertEqual(response.body.decode(), SCRUBBED)

    def test_a_header_fills_a_parameter(self):
        self.service.answer = Message(b"{}")
        self.assertEqual(self.call("/role", None, {"x-role": 'a"1'}).json(), {"role": 'a"1'})
        forged = {"sluice-param-userrole": "x-other", "x-other": "admin"}
        self.assertEqual(self.call("/role", None, forged).json(), {"role": "guest"})
        self.assert_bad_gateway(self.call("/slip"))

    # gRPC.

    def test_a_grpc_response_is_rewritten(self):
        for count in (0, 1, 3000):
            for compression in (grpc.Compression.NoCompression, grpc.Compression.Gzip):

                def answer(_request, context, count=count, compression=compression):
                    context.set_compression(compression)
                    context.send_initial_metadata([])
                    return [PERSON.SerializeToString()] * count

                with self.subTest(count=count, compression=compression):
                    got = self.grpc_call("/people.v1.People/List", b"", answer)
                    self.assertEqual(
                        list(map(people.Person.FromString, got)), [SCRUBBED_PERSON] * count
                    )

    def test_a_grpc_request_is_checked_and_rewritten(self):
        def answer(request, _context):
            return [people.Person(name=people.Query.FromString(request).name).SerializeToString()]

        method = "/checked.People/Get"
        query = people.Query(name="17").SerializeToString()
        [got] = self.grpc_call(method, query, answer)
        self.assertEqual(people.Person.FromString(got).name, "18")
        error = self.grpc_failure(method, people.Query(name=SECRET).SerializeToString(), answer)
        self.assertEqual(error.code(), grpc.StatusCode.INVALID_ARGUMENT)
        self.assertIn("`a name is short` and `a name is a number`", error.details())
        error = self.grpc_failure(method, b"\x0a\x7f" + SECRET.encode(), answer)
        self.assertEqual(error.code(), grpc.StatusCode.INVALID_ARGUMENT)

    def test_a_grpc_call_fails_by_its_status(self):
        good = PERSON.SerializeToString()
        for method, messages in (
            ("/people.v1.People/List", [good, good[:-1]]),
            ("/untyped.People/List", [good]),
        ):
            error = self.grpc_failure(method, b"", lambda *_, messages=messages: messages)
            self.assertEqual(error.code(), grpc.StatusCode.INTERNAL)
            self.assertEqual(error.details(), "the response could not be transformed")

    def test_a_grpc_error_keeps_its_code_and_loses_its_text(self):
        for count in (0, 1):

            def answer(_request, context, count=count):
                yield from [PERSON.SerializeToString()] * count
                context.set_trailing_metadata([("grpc-status-details-bin", SECRET.encode())])
                context.abort(grpc.StatusCode.NOT_FOUND, f"nobody is {SECRET}")

            error = self.grpc_failure("/people.v1.People/List", b"", answer)
            self.assertEqual(error.code(), grpc.StatusCode.NOT_FOUND)

    # The account.

    def test_the_log_and_the_metrics(self):
        self.assertEqual(self.fetch(f"[{CUSTOMER},{CUSTOMER}]").status, 200)
        self.service.answer = Message(f'{{"email": ["{SECRET}"]}}'.encode())
        self.assert_bad_gateway(self.call(headers={"x-request-id": "r1"}))
        wait_for(lambda: "\nsluice_active_calls 0\n" in self.server.metrics())
        metrics = self.server.metrics()
        for line in (
            'sluice_calls_total{code="OK",method="Process"} 1',
            'sluice_calls_total{code="INVALID_ARGUMENT",method="Process"} 1',
            'sluice_records_total{outcome="used",step="rewrite"} 2',
            "sluice_data_sets_total 1",
        ):
            self.assertIn(f"\n{line}\n", metrics)
        self.assertNotIn(SECRET, metrics)
        wait_for(lambda: "a call failed" in self.server.log.read_text())
        [line] = (line for line in records(self.server.log.read_text()) if "method" in line)
        expected = {
            "body": "response",
            "pipeline": "scrub",
            "step": "2:rewrite",
            "request_id": "r1",
        }
        self.assertEqual({name: line[name] for name in expected}, expected)


class StreamedTest(BufferedTest):
    mode = "FULL_DUPLEX_STREAMED"
