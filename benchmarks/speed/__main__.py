"""`python -m benchmarks.speed [TOPIC...]` prints the table. Run it on an idle machine."""

import importlib
import pkgutil
import sys

from threadpoolctl import threadpool_limits

from benchmarks import speed


def main(topics):
    known = [m.name for m in pkgutil.iter_modules(speed.__path__) if not m.name.startswith("_")]
    print("| Work | Measured | Peak memory | Target | |\n|---|---|---|---|---|")
    for topic in topics or known:
        module = importlib.import_module(f"benchmarks.speed.{topic}")
        with threadpool_limits(1):
            for line in module.measure():
                print(line, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
