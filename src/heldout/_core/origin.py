"""How a message points at the user's data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Origin:
    """Where data came from. The default describes arrays passed in Python."""

    name: str | None = None
    # The column behind each role: "y", "groups", "time", "weights".
    columns: Mapping[str, str] = field(default_factory=dict)
    # Turns a row's position into words such as "line 12".
    locate: Callable[[int], str] | None = None

    def column(self, role: str) -> str:
        return f"column {self.columns[role]!r}" if role in self.columns else role

    def row(self, position: int) -> str:
        return self.locate(int(position)) if self.locate else f"row {position}"

    def option(self, flag: str, argument: str) -> str:
        """The cure in the spelling that this user is likely to need."""
        return flag if self.name else argument
