"""What caches and clients that ask for pages make of a transformed response."""

from itertools import product

from mesh import JSON, SECRET, MeshCase, Message, route

PAGE = f'[{{"id":20,"phone":"{SECRET}"}}]'.encode()
SHARED = {"cache-control": "public, s-maxage=60"}


class BufferedTest(MeshCase):
    pipelines = {"role": "{params: {role: guest, at: ''}, steps: [{select: {role: $role}}]}"}
    routes = [
        route("/role", {"sluice-response": "role", "sluice-param-role": "X-Role"}),
        route("/at", {"sluice-response": "role", "sluice-param-at": ":path"}),
    ]

    def caching_of(self, response):
        return response.headers.get("vary"), response.headers.get("cache-control")

    def test_a_response_that_depends_on_a_header_is_private_and_varies(self):
        for headers, expected in [
            ({}, ("x-role", "private")),
            ({"vary": "Origin", "Vary": "Accept"}, ("Origin, Accept, x-role", "private")),
            ({"vary": "X-ROLE,x-role-2"}, ("X-ROLE, x-role-2", "private")),
            ({"vary": "x-role-2"}, ("x-role-2, x-role", "private")),
            ({"vary": "*"}, ("*", "private")),
            ({"cache-control": "no-store"}, ("x-role", "private, no-store")),
            (
                {"cache-control": "Public, max-age=60", "Cache-Control": "S-MaxAge=600"},
                ("x-role", "private, max-age=60"),
            ),
            (
                {"cache-control": 'private="a, b", no-cache="c, public"'},
                ("x-role", 'private, no-cache="c, public"'),
            ),
        ]:
            with self.subTest(headers):
                response = self.fetch("{}", JSON | headers, path="/role")
                self.assertEqual(response.json(), {"role": "guest"})
                self.assertEqual(self.caching_of(response), expected)

    def test_that_holds_for_every_status_and_for_the_headers_of_cdns(self):
        for_cdns = dict.fromkeys(["cdn-cache-control", "surrogate-control"], "max-age=60")
        answers = [(200, b"{}"), (200, b""), (204, b""), (304, b""), (404, b"{}"), (404, b"<p>")]
        for method, (status, body) in product(("GET", "HEAD"), answers):
            with self.subTest(method=method, status=status, body=body):
                self.service.answer = Message(body, JSON | SHARED | for_cdns, status)
                response = self.call("/role", None, {"x-role": "admin"}, method)
                self.assertEqual(response.status, status)
                self.assertEqual(self.caching_of(response), ("x-role", "private"))
                self.assertEqual(set(for_cdns) & set(response.headers), set())

    def test_other_responses_can_still_be_shared(self):
        for path in ("/", "/orders", "/at"):
            with self.subTest(path):
                response = self.fetch("{}", JSON | SHARED, path=path)
                self.assertEqual(self.caching_of(response), (None, SHARED["cache-control"]))

    def test_a_page_of_records_is_asked_for_and_transformed(self):
        for (asked, given), status in product(
            [
                ("items=20-39", "items 20-20/21"),
                ("Rows=20-", "Rows 20-20/*"),
                ("20-39", "20-20/21"),
            ],
            (200, 206),
        ):
            with self.subTest(asked=asked, status=status):
                self.service.answer = Message(PAGE, JSON | {"content-range": given}, status)
                response = self.call(headers={"range": asked})
                self.assertEqual(self.service.requests[-1].headers.get("range"), asked)
                self.assertEqual((response.status, response.body), (status, b'[{"id":20}]'))
                self.assertEqual(response.headers["content-range"], given)

    def test_a_range_of_bytes_is_neither_asked_for_nor_passed(self):
        self.service.answer = Message(PAGE)
        for headers in [
            {"range": "bytes=0-9"},
            {"range": "ByTeS = 0-9"},
            {"range": "items=0-9", "Range": "bytes=0-9"},
        ]:
            with self.subTest(headers):
                self.assertEqual(self.call(headers=headers).body, b'[{"id":20}]')
                self.assertNotIn("range", self.service.requests[-1].headers)
        # A careless service takes any unit for bytes.
        for headers in ({}, {"content-range": "Bytes 20-39/99"}):
            with self.subTest(headers):
                self.service.answer = Message(PAGE, JSON | headers, 206)
                self.assert_problem(self.call(headers={"range": "items=20-39"}), 502)


class StreamedTest(BufferedTest):
    mode = "FULL_DUPLEX_STREAMED"
