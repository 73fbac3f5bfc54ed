"""Covering designs: sets of blocks, such that each pair of blocks lies in at least one set."""

from itertools import combinations

# Each set is written as its blocks, in hexadecimal digits. They were found by a local search.
# What a set leaves out is 50% to 69% of the blocks, near the 60% that three inner folds of ten
# outer folds train on. With three blocks it would be a third, which is too little to tune on.
_SETS = {
    4: " ".join(map("".join, combinations("0123", 2))),
    5: " ".join(map("".join, combinations("01234", 2))),
    6: "012 014 035 135 234 245",
    7: "014 025 036 126 135 234 456",
    8: "014 023 026 057 125 137 146 247 345 346 567",
    9: "0168 0248 0378 0578 1267 1345 2356 4678",
    10: "0149 0267 0358 1257 1368 2379 2478 3456 5689",
    11: "0123 0248 0369 057a 1467 149a 1568 256a 2789 3459 378a",
    12: "019a 0235 0468 057b 1247 138b 1569 26ab 2789 349b 367a 458a",
    13: "0168 024a 0357 09bc 125c 1349 17ab 238b 2679 36ac 456b 478c 589a",
}
MIN_BLOCKS, MAX_BLOCKS = min(_SETS), max(_SETS)


def covering(blocks: int) -> list[tuple[int, ...]]:
    """Sets of equal size, of the numbers below `blocks`."""
    return [tuple(int(digit, 16) for digit in digits) for digits in _SETS[blocks].split()]
