"""Seeds that depend on what is being done, never on the order in which it is done."""

import hashlib


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A seed below 2**31, which every learner takes."""
    text = "/".join(str(part) for part in (seed, *purpose))
    return int.from_bytes(hashlib.blake2s(text.encode(), digest_size=4).digest(), "big") >> 1
