"""How long a new process takes before it does any work."""

from benchmarks.harness import Line, run_process, version

COMMANDS = {
    "import numpy": ("-c", "import numpy"),
    "heldout --help": ("-m", "heldout", "--help"),
    "import heldout.metrics": ("-c", "import heldout.metrics"),
}


def measure():
    # In turns, so that a busy moment slows all of them alike.
    turns = [[run_process(*arguments) for arguments in COMMANDS.values()] for _ in range(7)]
    best = dict(zip(COMMANDS, map(min, zip(*turns, strict=True)), strict=True))
    numpy, _ = best.pop("import numpy")
    for work, (seconds, peak) in best.items():
        yield Line(
            f"`{work}`",
            f"{seconds:.2f} s, {seconds / numpy:.1f} times `import numpy` "
            f"({version('numpy')}: {numpy:.2f} s)",
            "at most 2.5 times",
            seconds <= 2.5 * numpy,
            peak,
        )
