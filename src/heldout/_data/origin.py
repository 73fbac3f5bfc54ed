"""Where the user's data came from: for messages, and to read more of it alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadSettings:
    """How a file was read, whether by a flag or by a guess."""

    # All of its columns, in order, and the target among them.
    columns: tuple[str, ...] = ()
    target: str | None = None
    # The user's own missing-value markers. They hold for every later file.
    missing: tuple[str, ...] = ()
    # The rest only settle what a later file leaves open.
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    quotes: bool = True
    # For each column whose dates could be read in several orders, the one that was used.
    date_orders: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Origin:
    """Where data came from. The default describes arrays passed in Python."""

    name: str | None = None
    # The column behind each role: "y", "groups", "time", "series", "weights".
    columns: Mapping[str, str] = field(default_factory=dict)
    # Turns a row's position into words such as "line 12".
    locate: Callable[[int], str] | None = None
    reading: ReadSettings = field(default_factory=ReadSettings)
    # The paths of several files that were joined, which `name` only sums up.
    files: tuple[str, ...] = ()

    def column(self, role: str) -> str:
        return f"column {self.columns[role]!r}" if role in self.columns else role

    def row(self, position: int) -> str:
        return self.locate(int(position)) if self.locate else f"row {position}"

    def option(self, flag: str, argument: str) -> str:
        """The flag for data from a file, and the Python argument otherwise."""
        return flag if self.name else argument
