"""python -m benchmarks.coverage [--replicates N] [--jobs N] [PART ...]

Finished replicates are kept under build/coverage, so an interrupted run carries on where it was.
"""

import argparse
import hashlib
import json
import sys
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.coverage import (
    inner_plans,
    real_replicates,
    real_settings,
    real_summary,
    replicates,
    settings,
    tables,
)

ROOT = Path(__file__).parents[2]
PARTS = {
    "intervals": (settings.INTERVALS, replicates.intervals),
    "equal": (settings.EQUAL, replicates.tests),
    "unequal": (settings.UNEQUAL, replicates.tests),
    "small": (settings.SMALL, replicates.small),
    "real": (real_settings.INTERVALS, real_replicates.intervals),
    "noise": (real_settings.NOISE, real_replicates.noise),
    "pairs": (real_settings.PAIRS, real_replicates.pair),
    "inner": (inner_plans.SETTINGS, inner_plans.replicate),
}
# Results are kept only for as long as these are unchanged.
SOURCES = (
    "src/heldout/_inference/*.py",
    "src/heldout/_plans/*.py",
    "src/heldout/_studies/evaluate/*.py",
    "src/heldout/_tuning/*.py",
    *(f"benchmarks/coverage/real_{name}.py" for name in ("replicates", "settings", "tables")),
    *(f"benchmarks/coverage/{name}.py" for name in ("learners", "populations", "settings")),
    *(f"benchmarks/coverage/{name}.py" for name in ("inner_plans", "replicates", "truth")),
)


def cache_folder():
    files = sorted(path for pattern in SOURCES for path in ROOT.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return ROOT / "build" / "coverage" / digest[:12]


def usual(part):
    return 200 if part in ("real", "noise", "pairs", "inner") else 400


def run_setting(part, position, count, folder):
    listed, replicate = PARTS[part]
    setting, path = listed[position], folder / f"{part}-{position}.json"
    done = json.loads(path.read_text()) if path.exists() else []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        while len(done) < count:
            rng = np.random.default_rng([zlib.crc32(part.encode()), position, len(done)])
            done.append(replicate(setting, rng, len(done)))
            if len(done) % 50 == 0 or len(done) == count:
                path.with_suffix(".partial").write_text(json.dumps(done))
                path.with_suffix(".partial").replace(path)
    setting.population.release()
    print(f"{part} {position + 1} of {len(listed)}", file=sys.stderr)
    return done[:count]


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--replicates", type=int, help="by default 400, and 200 in the slow parts")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--cache", type=Path, default=cache_folder())
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    given.cache.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(given.jobs) as pool:
        pending = {
            part: [
                pool.submit(
                    run_setting, part, position, given.replicates or usual(part), given.cache
                )
                for position in range(len(PARTS[part][0]))
            ]
            for part in given.parts or PARTS
        }
        results = {part: [job.result() for job in jobs] for part, jobs in pending.items()}
    reports = [part.report(results) for part in (real_summary, tables, inner_plans)]
    counts = ", ".join(f"{part} {len(found[0])}" for part, found in results.items())
    print(*(text for text, _ in reports), f"Replicates of each setting: {counts}.", sep="\n")
    return 0 if all(met for _, met in reports) else 1


if __name__ == "__main__":
    sys.exit(main())
