"""The signed-rank test of two models over several data sets (Wilcoxon 1945)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from heldout._util.errors import InputError
from heldout._util.types import Array
from heldout.stats._inputs import paired_differences
from heldout.stats._results import PairedTest

# The exact p-value takes time that grows with the cube of the pairs.
_MAX_EXACT_PAIRS = 200


@dataclass(frozen=True, kw_only=True)
class WilcoxonTest(PairedTest):
    """The difference is the median one. The statistic is z: above 0 where `r_plus` is larger."""

    # The sums of the ranks where a is higher, and where b is.
    r_plus: float
    r_minus: float

    def _details(self) -> list[str]:
        return [f"rank sums {self.r_plus:g} and {self.r_minus:g}"]


def midranks(values: Array, noise: Array | None = None) -> Array:
    """Ranks from 1 for the lowest. Values within `noise` of each other share their mean rank."""
    order = values.argsort()
    ranked = values[order]
    if noise is None:
        apart = ranked[1:] != ranked[:-1]
    else:
        apart = np.diff(ranked) > np.maximum(noise[order[1:]], noise[order[:-1]])
    tie = np.append(0, apart.cumsum())
    sizes = np.bincount(tie)
    ranks = np.empty(len(values))
    ranks[order] = (sizes.cumsum() - (sizes - 1) / 2)[tie]
    return ranks


def wilcoxon(
    a: ArrayLike,
    b: ArrayLike,
    *,
    zeros: Literal["split", "drop"] = "split",
    exact: bool | None = None,
    continuity: bool = False,
) -> WilcoxonTest:
    """Wilcoxon's signed-rank test of a minus b. Differences equal but for rounding are tied.

    `zeros="split"` ranks the zero differences too, and gives half of their ranks to each side.
    The p-value is exact, ties included, for up to 200 pairs. Beyond that, or with `exact=False`,
    it is normal with the tie correction, and `continuity` applies.
    """
    if zeros not in ("split", "drop"):
        raise InputError(f"zeros must be 'split' or 'drop', not {zeros!r}.")
    differences, noise = paired_differences(a, b)
    counted = (differences != 0) | (zeros == "split")
    signs = np.sign(differences[counted])
    # A zero is settled already, so its noise must not tie it with a real difference.
    noise = np.where(differences == 0, 0, noise)[counted]
    ranks = midranks(np.abs(differences[counted]), noise) if len(signs) else signs
    middle, lead = float(ranks.sum()) / 2, float(ranks @ signs) / 2
    exact = len(differences) <= _MAX_EXACT_PAIRS if exact is None else exact
    gap = max(abs(lead) - 0.5 * (continuity and not exact), 0)
    z = math.copysign(2 * gap / math.sqrt(ranks @ ranks), lead) if gap else 0.0
    p = _p_of_all_sign_flips(ranks, signs) if exact else 2 * float(special.ndtr(-abs(z)))
    return WilcoxonTest(
        *(float(np.median(differences)), None, None, p),
        method="wilcoxon-exact" if exact else "wilcoxon-normal",
        reason="this test gives no interval",
        statistic=z,
        r_plus=middle + lead,
        r_minus=middle - lead,
    )


def _p_of_all_sign_flips(ranks: Array, signs: Array) -> float:
    # Doubled, even the mean ranks of ties are whole numbers.
    doubled = (2 * ranks).astype(np.intp)
    smaller = min(doubled[signs > 0].sum(), doubled[signs < 0].sum())
    chance_of_sum = np.zeros(smaller + 1)
    chance_of_sum[0] = 1
    for rank in doubled[signs != 0].tolist():
        chance_of_sum[rank:] += chance_of_sum[:-rank].copy()
        chance_of_sum /= 2
    return min(2 * float(chance_of_sum.sum()), 1.0)
