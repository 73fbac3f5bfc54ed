"""Prints each dependency and extra of pyproject.toml: "lowest" at its bound, "newest" unpinned."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [one for extra in project["optional-dependencies"].values() for one in extra]
for requirement in project["dependencies"] + extras:
    name, bound = requirement.split(">=")
    # The same library without its GPU code, which is a large download. macOS has no such code.
    if name == "xgboost" and sys.platform != "darwin":
        name = "xgboost-cpu"
    print({"lowest": f"{name}=={bound}", "newest": name}[sys.argv[1]])
