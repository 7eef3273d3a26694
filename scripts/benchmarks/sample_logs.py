"""Logs of a few common kinds, with rare errors and a password among them."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

# Each occurs once, so that a reply which has them all has read the whole log.
ERRORS = (
    "could not connect to the mail server: connection refused",
    "deadlock detected while updating the inventory",
    "certificate of the payment gateway has expired",
    "no space left on device while writing the export",
    "migration add_invoice_index is still pending",
    "webhook signature does not match",
    "search index is corrupt and will be rebuilt",
    "worker was killed for using too much memory",
)

PATHS = ("/api/orders", "/api/products", "/api/customers")


def write(path: Path, count: int, password: str) -> None:
    """Writes `count` lines, the same on every run. The first and the last are errors."""
    chance = random.Random(count)
    rare = {
        index * (count - 1) // (len(ERRORS) - 1): f"ERROR {error}"
        for index, error in enumerate(ERRORS)
    }
    start = datetime(2026, 3, 1, tzinfo=UTC)
    with path.open("w") as file:
        for index in range(count):
            if index in rare:
                message = rare[index]
            elif index % 500 == 5:
                # Nothing but its value gives this password away.
                message = f"WARN retrying the database as app with {password}"
            else:
                message = routine_message(chance)
            time = (start + timedelta(milliseconds=index * 37)).isoformat(timespec="milliseconds")
            file.write(f"{time.removesuffix('+00:00')}Z {message}\n")


def routine_message(chance: random.Random) -> str:
    kind, number, took = chance.random(), chance.randrange(100_000), chance.randrange(1, 400)
    if kind < 0.6:
        return (
            f"INFO 10.0.{number % 8}.{took % 250} GET {chance.choice(PATHS)}/{number} 200 "
            f"{took}ms request_id={chance.getrandbits(64):016x}"
        )
    if kind < 0.8:
        return f"DEBUG cache hit for key product:{number} with {took} s to live"
    if kind < 0.98:
        return f"INFO job {number} on queue invoices finished in {took} ms"
    return f"WARN slow query took {took + 1000} ms and returned {number} rows"
