"""The benchmark's inputs, the same bytes on every run. As a program, it writes one with DuckDB."""

import sys
from dataclasses import dataclass
from pathlib import Path

# A size is a number of orders. The other inputs, and their numbers of keys, grow in proportion.
USUAL_SIZE = 500_000

# Every choice is a hash of the record's number `i` and a salt, so that threads change nothing.
MACROS = r"""
CREATE MACRO roll(i, salt, sides) AS (hash(hash(i) // 1000 + salt) % sides::UBIGINT)::BIGINT;
CREATE MACRO pick(i, salt, choices) AS choices[1 + roll(i, salt, len(choices))];
CREATE MACRO cents(i, salt, most) AS (100 + roll(i, salt, most * 100 - 100)) / 100;
CREATE MACRO second_of_2026(i, salt) AS 1767225600 + roll(i, salt, 365 * 86400);
CREATE MACRO moment(i, salt) AS
    strftime(make_timestamp(second_of_2026(i, salt) * 1000000), '%Y-%m-%dT%H:%M:%SZ');
CREATE MACRO given_name(i, salt) AS
    pick(i, salt, ['Asha', 'Bjørn', 'Chen', 'Dara', 'Émile', 'Farah', 'Goro', 'Hana', 'Ivo', 'José']);
CREATE MACRO town(i, salt) AS
    pick(i, salt, ['Pune', 'Oslo', 'São Paulo', 'Lagos', 'Kyoto', 'Lyon', 'Austin', 'Kraków']);
CREATE MACRO product(i, salt) AS
    pick(i, salt, ['Laptop', 'Mouse', 'Keyboard', 'Monitor 27"', 'Cable', 'Dock', 'Webcam', 'Stand']);
CREATE MACRO sku(i, salt) AS printf('SKU-%05d', roll(i, salt, 5000));
CREATE MACRO words(i, salt, count) AS array_to_string([
    pick(i * 1000 + w, salt, [
        'the', 'the', 'a', 'and', 'was', 'to', 'of', 'parcel', 'late', 'again', 'refund', 'Customer',
        'delivery', 'warehouse', 'Monday', 'ordered', 'replacement', 'please,', 'damaged.', '"urgent"',
        'naïve', '配送', E'thanks\n', 'invoice', 'C:\tmp'
    ]) FOR w IN range(count)], ' ');
"""


@dataclass(frozen=True)
class Input:
    # At the usual size.
    records: int
    # SQL for the record number `i` of `n`: its fields or, if `is_text`, its JSON.
    select: str
    is_text: bool = False
    is_array: bool = False


def _wide_field(number: int) -> str:
    kinds = ("roll(i, {}, 1000)", "cents(i, {}, 100)", "town(i, {})", "roll(i, {}, 2) = 0")
    name = ("count", "amount", "place", "flag")[number % 4]
    return f"{name}_{number}: {kinds[number % 4].format(number)}"


def _account(number: str, balance_salt: str) -> str:
    return f"""id: {number}, name: given_name(id, 1) || ' ' || id, opened: moment(id, 2),
        tier: pick(id, 3, ['free', 'pro', 'enterprise']), balance: cents(id, {balance_salt}, 9000),
        address: {{city: town(id, 6), zip: printf('%05d', roll(id, 7, 100000))}}"""


INPUTS = {
    # Everyday records of 330 bytes. One in eleven has no customer.
    "orders": Input(
        500_000,
        r"""id: i,
        customer_id: roll(i, 1, n * 11 // 100),
        status: pick(i, 2, ['active', 'active', 'inactive', 'suspended']),
        total: cents(i, 3, 300),
        paid: roll(i, 4, 5) > 0,
        email: 'user' || customer_id || '@'
            || pick(i, 5, ['example.com', 'example.org', 'mail.example.net']),
        updated_at: moment(i, 6),
        shipping: {city: town(i, 7), zip: printf('%05d', roll(i, 8, 100000))},
        lines: [{sku: sku(i, 10 + l), product_name: product(i, 20 + l), qty: 1 + roll(i, 30 + l, 5)}
                FOR l IN range(1 + roll(i, 9, 3))],
        note: if(roll(i, 40, 10) < 3, E'leave at the door\nring twice', NULL)""",
    ),
    "customers": Input(
        50_000,
        """user_id: i, name: given_name(i, 1) || ' ' || i,
        tier: pick(i, 2, ['free', 'pro', 'enterprise']), since: 2010 + roll(i, 3, 16)""",
    ),
    # Tiny records of 43 bytes: a hundred sensors `s`, a million users `u`, and a value.
    "readings": Input(
        2_500_000, "id: i, s: roll(i, 1, 100), u: roll(i, 2, n * 12 // 25), v: cents(i, 3, 100)"
    ),
    # A row for each reading, in another order.
    "labels": Input(
        2_500_000, "reading: i * 1000003 % n, label: pick(i, 1, ['ok', 'low', 'high', 'stale'])"
    ),
    # An hourly rate for each status of an order, in no order.
    "rates": Input(
        26_280,
        """status: ['active', 'inactive', 'suspended'][1 + i % 3],
        since: strftime(make_timestamp((1767225600 + i // 3 * 7919 % (n // 3) * 3600) * 1000000),
                        '%Y-%m-%dT%H:%M:%SZ'),
        rate: cents(i, 1, 3)""",
    ),
    # Two exports of one table, in different orders. A hundredth of the rows is in only one, and
    # a twentieth has changed.
    "accounts": Input(500_000, _account("i + n // 100", "if(roll(i, 9, 20) = 0, 5, 4)")),
    "old_accounts": Input(500_000, _account("i * 1000003 % n", "4")),
    # Wide records, of 101 fields.
    "surveys": Input(60_000, ", ".join(["id: i", *map(_wide_field, range(100))])),
    # Nested six levels deep.
    "events": Input(
        200_000,
        """id: i,
        request: {
            method: pick(i, 1, ['GET', 'GET', 'POST', 'PUT']),
            client: {
                device: {os: {family: pick(i, 2, ['android', 'ios', 'linux']),
                              version: {major: 10 + roll(i, 3, 8), minor: roll(i, 4, 6)}}},
                geo: {city: town(i, 5), point: {lat: cents(i, 6, 90), lon: cents(i, 7, 180)}}}},
        response: {
            status: pick(i, 8, [200, 200, 200, 404, 500]),
            body: {data: {items: [
                {sku: sku(i, 10 + l), price: {amount: cents(i, 20 + l, 200), currency: 'EUR'}}
                FOR l IN range(1 + roll(i, 9, 4))]}}},
        timings: {phase: ['dns', 'connect', 'wait', 'read'],
                  ms: [roll(i, 30 + l, 400) FOR l IN range(4)]}""",
    ),
    # Mixed: some of forty fields in any order, and a text of any length.
    "tickets": Input(
        200_000,
        """'{' || array_to_string([field.text FOR field IN list_sort([
            {place: roll(i, 100 + number, 1000), text: text} FOR text, number IN [
                '"id":' || i, '"team":' || roll(i, 1, 200), '"hours":' || cents(i, 2, 40),
                '"body":' || to_json(words(i, 3, 3 + roll(i, 4, 1 + roll(i, 5, 200))))
            ] || [
                '"field_' || extra || '":' || CASE extra % 4
                    WHEN 0 THEN roll(i, 6, 999)::TEXT
                    WHEN 1 THEN '"' || town(i, 7) || '"'
                    WHEN 2 THEN '[' || extra || ',' || i || ']'
                    ELSE '{"by":' || extra || '}' END
                FOR extra IN range(36) IF roll(i, 10 + extra, 7) = 0
            ]])], ',') || '}'
        """,
        is_text=True,
    ),
    # Sparse: all fields but `id` may be absent, most may be null, and the texts have escapes.
    "contacts": Input(
        500_000,
        r"""'{"id":' || i || array_to_string([
            CASE WHEN roll(i, 100 + number, 100) < field.absent THEN ''
                 ELSE ',"' || field.name || '":'
                     || if(roll(i, 200 + number, 100) < field.nulls, 'null', field.json::TEXT) END
            FOR field, number IN [
                {name: 'name', absent: 5, nulls: 5, json: to_json(given_name(i, 1) || ' ' || i)},
                {name: 'email', absent: 20, nulls: 10, json: to_json('user' || i || '@example.com')},
                {name: 'company', absent: 30, nulls: 20, json: to_json(pick(i, 2,
                    ['Acme', 'Müller & Söhne', 'The "Corner" Shop', 'North\South Ltd', 'Initech']))},
                {name: 'address', absent: 40, nulls: 10,
                 json: to_json((1 + roll(i, 3, 200)) || E' High Street\n' || town(i, 4))},
                {name: 'score', absent: 25, nulls: 15, json: to_json(roll(i, 5, 100))},
                {name: 'bonus', absent: 70, nulls: 20, json: to_json(roll(i, 6, 30))},
                {name: 'opted_out', absent: 60, nulls: 0, json: to_json(roll(i, 7, 3) = 0)},
                {name: 'seen_at', absent: 30, nulls: 20, json: to_json(moment(i, 8))},
                {name: 'note', absent: 40, nulls: 25, json: to_json(words(i, 9, 2 + roll(i, 10, 20)))}
            ]], '') || '}'
        """,
        is_text=True,
    ),
    # Text-heavy: 2 KB of prose, with escapes and several scripts.
    "articles": Input(
        50_000,
        """id: i, author: given_name(i, 1), title: '  ' || words(i, 2, 6) || ' ',
        body: words(i, 3, 20 + roll(i, 4, 560))""",
    ),
    # With a space after each comma and colon, as Python writes JSON.
    "logs": Input(
        400_000,
        """format(
            '{{"at": "{}", "level": "{}", "user": {}, "phone": "{}", "message": "{}", "context": {}}}',
            moment(i, 1),
            pick(i, 2, ['info', 'info', 'info', 'warn', 'error']),
            roll(i, 3, n // 8),
            format(pick(i, 4, ['({}) {}-{}', '{}-{}-{}', '+1 {} {} {}', '{}.{}.{}']),
                   pick(i, 5, [212, 312, 415, 617]), 720 + roll(i, 6, 80), 1000 + roll(i, 7, 9000)),
            format('{} /api/orders/{} from 10.{}.{}.{} took {} ms', pick(i, 8, ['GET', 'POST']),
                   roll(i, 9, 1000000), roll(i, 10, 256), roll(i, 11, 256), roll(i, 12, 256),
                   roll(i, 13, 900)),
            to_json(format('{{"region": "{}", "retries": {}}}',
                           pick(i, 14, ['eu-1', 'us-2', 'ap-3']), roll(i, 15, 4))))""",
        is_text=True,
    ),
    # A stream of 200 calls a second, up to 5 s out of order. Its users come and go.
    "requests": Input(
        2_000_000,
        """id: i - if(roll(i, 1, 20) = 0, roll(i, 2, 1000), 0),
        ts: 1767225600 + i // 200 - roll(i, 3, 5),
        "at": strftime(make_timestamp(ts * 1000000), '%Y-%m-%dT%H:%M:%SZ'),
        endpoint: '/api/v1/' || roll(i, 4, 50), "user": i // 20 + roll(i, 5, 500),
        status: pick(i, 6, [200, 200, 200, 404, 500]), ms: cents(i, 7, 900), region: town(i, 8)""",
    ),
    # One indented array.
    "products": Input(
        300_000,
        """if(i = 0, E'[\\n  ', '  ') || replace(replace(json_pretty(to_json({
            id: i, sku: sku(i, 1), name: product(i, 2), price: cents(i, 3, 900),
            state: pick(i, 4, ['A', 'D', 'X']), states: {A: 'available', D: 'discontinued'},
            tags: [pick(i, 10 + t, ['new', 'sale', 'eco', 'bulk']) FOR t IN range(1 + roll(i, 5, 3))],
            size: {width: roll(i, 6, 90), height: roll(i, 7, 60)}
        })), '    ', '  '), E'\\n', E'\\n  ') || if(i = n - 1, E'\\n]', ',')""",
        is_text=True,
        is_array=True,
    ),
    # CSV, of 90 bytes a row. One in eight has a quote in a cell.
    "sales": Input(
        1_000_000,
        """id: i, customer_id: roll(i, 1, n // 20),
        status: pick(i, 2, ['active', 'active', 'inactive', 'suspended']),
        price: cents(i, 3, 300), qty: 1 + roll(i, 4, 5), paid: roll(i, 5, 5) > 0,
        email: 'user' || customer_id || '@example.com', sold_at: moment(i, 6),
        city: town(i, 7), product: product(i, 8)""",
    ),
    # CSV of prose, with commas, quotes and line ends in its cells.
    "reviews": Input(
        300_000,
        """id: i, sku: sku(i, 1), stars: 1 + roll(i, 2, 5), author: given_name(i, 3),
        body: words(i, 4, 3 + roll(i, 5, 70))""",
    ),
}
CSV_INPUTS = ("sales", "reviews")


def file_of(name: str) -> str:
    if name in CSV_INPUTS:
        return f"{name}.csv"
    return f"{name}.json" if INPUTS[name].is_array else f"{name}.ndjson"


def write(name: str, size: int, folder: Path) -> None:
    # Here, because Spark's benchmark imports this file in a Python that has no DuckDB.
    import duckdb

    recipe = INPUTS[name]
    count = recipe.records * size // USUAL_SIZE
    rows = f"SELECT {recipe.select} FROM (SELECT range AS i, {count} AS n FROM range({count}))"
    form = "csv, HEADER false, QUOTE '', ESCAPE ''" if recipe.is_text else "json"
    if name in CSV_INPUTS:
        form = "csv"
    with duckdb.connect() as database:
        database.execute(f"SET enable_progress_bar = false; {MACROS}")
        database.execute(f"COPY ({rows}) TO '{folder / file_of(name)}' (FORMAT {form})")


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
