"""A pipeline with a message type sees only messages of that type."""

import grpc
from harness import generated
from mesh import JSON, SECRET, MeshCase, Message, route

# It takes the place of the example's file, as a later version of that would.
PEOPLE = """
syntax = "proto3";
package people.v1;
service People {
  rpc Get(Query) returns (Person);
  rpc Search(Query) returns (Page);
  rpc Watch(Query) returns (stream Page);
}
service Admin {
  rpc Add(stream Person) returns (Person);
  rpc Import(Page) returns (Person);
}
message Query { string name = 1; }
message Page { repeated Person people = 1; }
message Person {
  uint64 id = 1;
  string name = 2;
  string email = 3;
  string phone = 4;
  repeated Person reports = 5;
}
"""
PERSON = {"name": "Jo", "email": f"{SECRET}@x.org", "phone": SECRET}
SCRUBBED = {"name": "Jo", "email": "***@x.org"}


class BufferedTest(MeshCase):
    types = {"people": PEOPLE}
    pipelines = {"dotted": "{types: {input: .people.v1.Person}, steps: [map: {remove: phone}]}"}
    routes = [
        route(
            "/people.v1.Admin/",
            {"sluice-request": "dotted", "sluice-response": "scrub-person"},
            "grpc_service",
        ),
        route("/json", {"sluice-request": "scrub-person", "sluice-response": "scrub-person"}),
    ]

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # This process already has the example's types under their own names.
        (cls.home / "later.proto").write_text(PEOPLE.replace("people.v1", "later"))
        people = generated(cls.home / "later.proto")
        cls.Person = people.Person
        cls.page = people.Page(people=[PERSON]).SerializeToString()

    def test_the_example_masks_at_any_depth(self):
        boss = self.Person(**PERSON, reports=[PERSON | {"reports": [PERSON]}])
        [got] = self.grpc_call("/people.v1.People/Get", b"", lambda *_: [boss.SerializeToString()])
        self.assertEqual(
            self.Person.FromString(got),
            self.Person(**SCRUBBED, reports=[SCRUBBED | {"reports": [SCRUBBED]}]),
        )

    def test_a_response_of_another_or_an_unknown_type_is_refused(self):
        for method, words in {
            "Search": "response of `/people.v1.People/Search` is `people.v1.Page`, but",
            "Watch": "response of `/people.v1.People/Watch` is `people.v1.Page`, but",
            "New": "no service in types/ has the method `/people.v1.People/New`",
            "get": "`/people.v1.People/get`",
            "Get/Search": "`/people.v1.People/Get/Search`",
            f"Get?{SECRET}": "`/people.v1.People/Get?…`",
        }.items():
            with self.subTest(method):
                error = self.grpc_failure(
                    f"/people.v1.People/{method}", b"", lambda *_: [self.page]
                )
                self.assertEqual(error.code(), grpc.StatusCode.INTERNAL)
                self.assert_logged(words)

    def test_so_is_a_request(self):
        seen = []

        def answer(request, _context):
            seen.append(self.Person.FromString(request))
            return [b""]

        for method in ("Import", "New"):
            error = self.grpc_failure(f"/people.v1.Admin/{method}", self.page, answer)
            self.assertEqual(error.code(), grpc.StatusCode.INTERNAL)
        self.assert_logged("request of `/people.v1.Admin/Import` is `people.v1.Page`, but")
        person = self.Person(name="Jo", phone=SECRET).SerializeToString()
        self.grpc_call("/people.v1.Admin/Add", person, answer)
        self.assertEqual(seen, [self.Person(name="Jo")])

    def test_a_body_that_is_not_grpc_is_refused(self):
        text = f'{{"phoneNumber": "{SECRET}"}}'.encode()
        for subtype, body in [
            *((name, text) for name in ("json", "x-ndjson", "connect+json", "grpc+json")),
            *((name, self.page) for name in ("proto", "x-protobuf", "grpc-web+proto")),
        ]:
            with self.subTest(subtype):
                headers = {"content-type": f"application/{subtype}"}
                self.assert_problem(self.fetch(body, headers, path="/json"), 502)
                self.service.requests.clear()
                self.service.answer = Message()
                self.call("/json", body, headers)
                self.assertEqual(self.service.requests, [])
        response = self.call("/json", text, JSON)
        self.assert_problem(response, 400)
        self.assertIn("takes only gRPC", response.json()["detail"])
        response = self.fetch(text, status=404, path="/json")
        self.assertEqual((response.status, response.body), (404, b""))


class StreamedTest(BufferedTest):
    mode = "FULL_DUPLEX_STREAMED"
