"""The installed Python client with generated messages, beyond what every client does."""

import asyncio
import unittest

import sluice
from old_pb2 import Old
from shop_pb2 import Customer, Invoice, Order
from tag_pb2 import label

JOIN = (
    "[join: {table: c, key: customer_id, table_key: id, unmatched: lost}, map: {keep: 'id, name'}]"
)
CUSTOMERS = [Customer(id=1, name="Jo")]
ORDERS = [Order(id=2**64 - 1, customer_id=1), Order(id=2)]
INVOICES = [Invoice(id=2**64 - 1, name="Jo")]


class MessagesTest(unittest.TestCase):
    def setUp(self):
        self.client = self.enterContext(sluice.Client())

    def test_naming_the_result_is_all_it_takes(self):
        for given in (list, iter):
            options = dict(result_type=Invoice)
            result = self.client.transform(
                JOIN, given(ORDERS), tables={"c": given(CUSTOMERS)}, **options
            )
            self.assertEqual(result.records, INVOICES)
            self.assertEqual(result.outputs["lost"][0]["id"], 2)
            results = self.client.stream(
                JOIN, given(ORDERS), tables={"c": given(CUSTOMERS)}, **options
            )
            self.assertEqual(list(results), INVOICES)

    def test_serialized_messages_and_named_outputs(self):
        result = self.client.transform(
            f"{{on_error: reject, steps: {JOIN}}}",
            [b"\x08", *(order.SerializeToString() for order in ORDERS)],
            tables={"c": [{"id": 1, "name": "Jo"}]},
            result_type=Invoice,
            types=sluice.Types(input=Order, outputs={"lost": Order}),
        )
        self.assertEqual((result.records, result.outputs["lost"]), (INVOICES, ORDERS[1:]))
        self.assertEqual(result.outputs["rejects"][0]["position"], 1)

    def test_the_first_part_with_records_shows_the_type(self):
        for given in (list, iter):
            poll = sluice.BySource({"a": given([]), "b": given(ORDERS)})
            options = dict(tables={"c": CUSTOMERS}, result_type=Invoice, sources=["a", "b"])
            self.assertEqual(list(self.client.stream(JOIN, poll, **options)), INVOICES)

    def test_an_extension_in_another_file_is_known(self):
        old = Old(id=1)
        old.Extensions[label] = "a"
        result = self.client.transform("- map: {set: {x: '$[\"[t.label]\"]'}, keep: x}", [old])
        self.assertEqual(result.records, [{"x": "a"}])

    def test_mistakes(self):
        for mixed in ([Order(), Invoice()], [Order(), {}], [{}, Order()]):
            with self.assertRaises(TypeError):
                self.client.transform("- none", mixed)
        with self.assertRaises(TypeError) as tombstone:
            self.client.transform("- none", [b"", None], types=sluice.Types(input=Order))
        self.assertEqual(tombstone.exception.__notes__, ["in record 2 of the input"])
        with self.assertRaisesRegex(TypeError, "name it in `types`"):
            list(self.client.stream("- none", iter(ORDERS)))
        with self.assertRaises(sluice.InputError) as caught:
            self.client.transform("- none", [Old(id=1), Old()])
        self.assertEqual(caught.exception.position, 2)
        [problem] = self.client.check("- sort: idd", types=sluice.Types(input=Order)).problems
        self.assertIn("did you mean `id`", problem.message)

    def test_a_source_that_fails_at_its_first_record_closes_the_session(self):
        def broken():
            yield {}["mine"]

        options = dict(tables={"c": CUSTOMERS}, result_type=Invoice)
        with self.client.open(JOIN, **options) as session:
            self.assertRaises(KeyError, session.transform, broken())
            self.assertRaises(sluice.UnavailableError, session.transform, ORDERS)

        async def main():
            async with sluice.AsyncClient() as client, client.open(JOIN, **options) as session:
                with self.assertRaises(KeyError):
                    await session.transform(broken())
                with self.assertRaises(sluice.UnavailableError):
                    await session.transform(ORDERS)

        asyncio.run(main())

    def test_asyncio(self):
        async def each(messages):
            for message in messages:
                yield message

        async def main():
            async with sluice.AsyncClient() as client:
                for given in (list, each):
                    result = await client.transform(
                        JOIN, given(ORDERS), tables={"c": given(CUSTOMERS)}, result_type=Invoice
                    )
                    self.assertEqual(result.records, INVOICES)
                    results = client.stream(
                        JOIN, given(ORDERS), tables={"c": given(CUSTOMERS)}, result_type=Invoice
                    )
                    self.assertEqual([invoice async for invoice in results], INVOICES)
                with self.assertRaisesRegex(TypeError, "all messages"):
                    await client.transform("- none", each([None, *ORDERS]), result_type=Order)

        asyncio.run(main())


if __name__ == "__main__":
    unittest.main()
