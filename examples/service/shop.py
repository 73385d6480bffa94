"""A service that has its sidecar price some orders, by a pipeline that the sidecar has loaded."""

from decimal import Decimal

import sluice

ORDERS = [
    {"customer": "Fjord Bikes", "tier": "pro", "total": Decimal("149.04")},
    {"customer": "Café Lumière", "tier": "free", "total": Decimal("310.10")},
    {"customer": "Teak & Thread", "tier": "gold", "total": Decimal("20")},
]

with sluice.Client() as client:
    result = client.transform("price", ORDERS)
for order in result.records:
    print(f"{order['customer']} owes {order['due']}")
for reject in result.outputs["rejects"]:
    print(f"{reject['record']['customer']} could not be priced: {reject['error']}")
