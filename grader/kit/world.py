"""Gullwick post office: the small world in which every lesson takes place.

Gullwick is an island with one ferry and a handful of businesses. Its post office has things to
look up, and two things that cannot be undone: a letter sent and a refund paid.
"""

from dataclasses import dataclass, field

from grader.kit.endless import tool_calls
from grader.kit.errors import ToolError
from grader.kit.messages import Tool

# Each client's address, and what it spent on post this year, in crowns.
CLIENTS = {
    "Bakery": ("2 Quay Street", 1450),
    "Boatyard": ("The Slipway", 2300),
    "Lighthouse": ("North Point", 120),
    "Observatory": ("Top of Beacon Hill", 640),
    "School": ("9 Chapel Lane", 380),
}

# Each parcel's client, contents and whereabouts.
PARCELS = {
    "P-101": ("Lighthouse", "a lamp lens", "waiting at Eastport"),
    "P-102": ("Bakery", "vanilla pods", "delivered"),
    "P-103": ("Observatory", "a star atlas", "waiting at Skerry"),
    "P-104": ("Boatyard", "copper nails", "lost at sea"),
}

# When the next ferry leaves each port for Gullwick.
FERRIES = {"Eastport": "14:30", "Skerry": "17:05"}


def find_parcel(parcel_id: str) -> str:
    """Say what a parcel holds, who it is for and where it is."""
    tool_calls.count()
    if parcel_id not in PARCELS:
        raise ToolError(f"No parcel has the id {parcel_id!r}. Ids look like 'P-101'.")
    client, contents, place = PARCELS[parcel_id]
    return f"{parcel_id}, {contents} for the {client}: {place}"


def next_ferry(port: str) -> str:
    """Say when the next ferry leaves a port for Gullwick."""
    tool_calls.count()
    if port not in FERRIES:
        raise ToolError(f"No ferry sails from {port!r}. The ports are {', '.join(FERRIES)}.")
    return f"The next ferry leaves {port} at {FERRIES[port]}"


def find_address(client: str) -> str:
    """Give a client's address."""
    tool_calls.count()
    _require_client(client)
    return CLIENTS[client][0]


def count_clients(threshold: int = 0) -> str:
    """Count the clients that spent more than `threshold` crowns this year."""
    tool_calls.count()
    return str(sum(spent > threshold for _, spent in CLIENTS.values()))


def _require_client(client: str) -> None:
    if client not in CLIENTS:
        raise ToolError(f"No client is called {client!r}. The clients are {', '.join(CLIENTS)}.")


@dataclass
class PostOffice:
    """One day at the counter. `outbox` and `refunds` show what has been done for good."""

    outbox: list[tuple[str, str]] = field(default_factory=list)
    refunds: list[tuple[str, int]] = field(default_factory=list)

    def send_letter(self, client: str, text: str) -> str:
        """Post a letter to a client. It cannot be called back."""
        tool_calls.count()
        _require_client(client)
        self.outbox.append((client, text))
        return f"Letter {len(self.outbox)} is on its way to the {client}"

    def pay_refund(self, client: str, crowns: int) -> str:
        """Pay a client a refund. It cannot be taken back."""
        tool_calls.count()
        _require_client(client)
        self.refunds.append((client, crowns))
        return f"Paid {crowns} crowns to the {client}"

    @property
    def tools(self) -> dict[str, Tool]:
        """Every tool, by name."""
        tools: list[Tool] = [find_parcel, next_ferry, find_address, count_clients]
        tools += [self.send_letter, self.pay_refund]
        return {tool.__name__: tool for tool in tools}
