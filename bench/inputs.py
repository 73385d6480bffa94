"""Writes the benchmark's inputs as JSON Lines, the same bytes on every run."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from random import Random

Record = dict[str, object]

GIVEN_NAMES = "Asha Bjørn Chen Dara Émile Farah Goro Hana Ivo José".split()
TOWNS = "Pune,Oslo,São Paulo,Lagos,Kyoto,Lyon,Austin,Kraków".split(",")
GOODS = 'Laptop,Mouse,Keyboard,Monitor 27",Cable,Dock,Webcam,Stand'.split(",")
DOMAINS = "example.com example.org mail.example.net".split()
WORDS = 'the parcel was late again refund "urgent" naïve 配送 thanks\n invoice C:\\tmp'.split(" ")


class Shop:
    """Customers, and orders of which one in eleven has no customer."""

    def __init__(self, customers: int) -> None:
        self.dice = Random(7)
        self.customer_ids = customers * 11 // 10

    def customer(self, number: int) -> Record:
        name = f"{self.dice.choice(GIVEN_NAMES)} {number}"
        tier = self.dice.choice(("free", "pro", "enterprise"))
        return dict(user_id=number, name=name, tier=tier, since=self.dice.randint(2010, 2025))

    def line(self) -> Record:
        sku = f"SKU-{self.dice.randint(0, 4999):05}"
        return dict(sku=sku, product_name=self.dice.choice(GOODS), qty=self.dice.randint(1, 5))

    def moment(self) -> str:
        ranges = ((1, 12), (1, 28), (0, 23), (0, 59), (0, 59))
        return "2026-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(
            *(self.dice.randint(*r) for r in ranges)
        )

    def order(self, number: int) -> Record:
        dice = self.dice
        buyer = dice.randrange(self.customer_ids)
        lines = [self.line() for _ in range(dice.randint(1, 3))]
        return dict(
            id=number,
            customer_id=buyer,
            status=dice.choice(("active", "active", "inactive", "suspended")),
            total=dice.randint(100, 29999) / 100,
            paid=dice.random() < 0.8,
            email=f"user{buyer}@{dice.choice(DOMAINS)}",
            updated_at=self.moment(),
            shipping=dict(city=dice.choice(TOWNS), zip=f"{dice.randint(0, 99999):05}"),
            lines=lines,
            note="leave at the door\nring twice" if dice.random() >= 0.7 else None,
        )

    def ticket(self, number: int) -> Record:
        """Some of forty fields in any order, and a text of up to 4 KB with escapes."""
        dice = self.dice
        fields: list[tuple[str, object]] = [
            ("id", number),
            ("team", dice.randrange(200)),
            ("hours", dice.randrange(4000) / 100),
            ("body", " ".join(dice.choices(WORDS, k=dice.randint(5, 600)))),
        ]
        for extra in dice.sample(range(36), dice.randrange(10)):
            kinds = (dice.randrange(999), dice.choice(TOWNS), [extra, number], {"by": extra})
            fields.append((f"field_{extra}", kinds[extra % 4]))
        dice.shuffle(fields)
        return dict(fields)


def write_inputs(folder: Path, orders: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    customers = max(orders // 10, 1)
    shop = Shop(customers)
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    files: list[tuple[str, Callable[[int], Record], int]] = [
        ("customers", shop.customer, customers),
        ("orders", shop.order, orders),
        ("tickets", shop.ticket, max(orders // 8, 1)),
    ]
    for name, make, count in files:
        with open(folder / f"{name}.ndjson", "w", encoding="utf-8") as file:
            file.writelines(encode(make(number)) + "\n" for number in range(count))


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1]), int(sys.argv[2]))
