"""A method's values over its training seeds, and what a result says of them."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from heldout._inference.seeds import Uncertainty
from heldout._render.blocks import Block, Paragraph
from heldout._render.result import Result
from heldout._results.pair_text import named
from heldout._util.text import count_of, format_number


@dataclass(frozen=True)
class SeedValues(Result):
    """The value under each seed, and their standard deviation."""

    values: Mapping[str, float]
    sd: float

    def _blocks(self) -> Sequence[Block]:
        seeds, sd = count_of(len(self.values), "seed"), format_number(self.sd, self.sd)
        low, high = (format_number(end(self.values.values()), self.sd) for end in (min, max))
        return [
            Paragraph(f"Over {seeds}, from {low} to {high}, with a standard deviation of {sd}.")
        ]


def seed_values(values: Mapping[str, float]) -> SeedValues | None:
    """Seeds without a value are left out. None for a single seed."""
    values = {seed: float(value) for seed, value in values.items() if math.isfinite(value)}
    return SeedValues(values, statistics.stdev(values.values())) if len(values) > 1 else None


def seed_cells(seeds: SeedValues | None) -> list[str]:
    """Under the headings "seeds" and "seed SD"."""
    return [str(len(seeds.values)), format_number(seeds.sd, seeds.sd)] if seeds else ["1", "n/a"]


def what_limits(uncertainty: Uncertainty | None, level: float, unit: str) -> str:
    """Whether more seeds or more test data would narrow an interval more."""
    if uncertainty is None or not uncertainty.seeds.between or uncertainty.units < 2:
        return ""
    if uncertainty.is_limited_by_seeds(level):
        return f"The seeds limit this more than the {unit}s do."
    return f"The {unit}s limit this more than the seeds do."


def scope(seeds: Mapping[str, SeedValues | None], option: str) -> str:
    """Whether a claim is about methods, or about fitted models. `option` gives the seeds."""
    single = [name for name, own in seeds.items() if own is None]
    if not single:
        return "The intervals and tests are about the methods, trained with new seeds."
    if len(single) < len(seeds):
        return (
            f"With one seed, the claims on {named(single)} are about the fitted model only. The "
            "others are about the method, trained with new seeds."
        )
    return (
        "With one seed, the claims are about these fitted models only. For a claim about the "
        f"methods, train several seeds and give {option}."
    )
