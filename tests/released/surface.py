"""Describes heldout's public surface.

At a release, `python -m tests.released.surface` writes the entries that are new or have grown to
the next of the files surface-1.json, surface-2.json and so on. The first is that of commit 6acf211.

In a path, `.name` is an attribute or a JSON key, `()` a call without arguments, `[]` any item of a
list or a mapping, and `.*` a metric's name.
"""

import contextlib
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import click
import pandas as pd

import heldout as ho
from tests.released import examples

FOLDER = Path(__file__).parent
RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
MODULES = {"heldout": ho, "heldout.metrics": ho.metrics, "heldout.stats": ho.stats}
# Pictures are slow, and JSON has a section of its own.
NOT_CALLED = ("plot", "to_dict")
PROTOCOLS = {"__call__", "__getitem__", "__iter__", "__len__", "_repr_html_"}


def is_plain(value):
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    return value is None or isinstance(value, str | int | float)


def parameters(function):
    """By name: the kind, the position if it has one, and the default ("..." unless it is plain)."""
    found = {}
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        if not p.name.startswith("_"):
            default = repr(p.default) if is_plain(p.default) else "..."
            found[p.name] = [
                p.kind.name.lower(),
                position if p.kind <= p.POSITIONAL_OR_KEYWORD else None,
                None if p.default is p.empty else default,
            ]
    return found


def items(value):
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def is_ours(kind):
    return kind.__module__.partition(".")[0] == "heldout"


def members(value):
    """The public names that heldout gave an object, without those of other libraries' bases."""
    if isinstance(value, dict | list):
        return []  # A frozen one has methods of its own only to refuse edits.
    kinds = [kind for kind in type(value).__mro__ if is_ours(kind)]
    if not kinds:
        return []
    names = {name for holder in kinds for name in vars(holder)} | set(
        getattr(value, "__dict__", ())
    )
    # scikit-learn writes these into every estimator's class.
    names = {name for name in names if not re.fullmatch(r"set_\w+_request", name)}
    return sorted(name for name in names if not name.startswith("_") or name in PROTOCOLS)


def walk(path, value, surface, above=()):
    if isinstance(value, pd.DataFrame):
        surface["columns"][path] = [str(column) for column in value.columns]
    for item in items(value):
        walk(f"{path}[]", item, surface, above)
    if type(value) in above:
        return
    for name in members(value):
        try:
            member = getattr(value, name)
        except (AttributeError, ho.HeldoutError):
            continue
        surface["attributes"][path] = sorted({name, *surface["attributes"].get(path, ())})
        if name in PROTOCOLS:
            continue
        if not inspect.isroutine(member):
            walk(f"{path}.{name}", member, surface, (*above, type(value)))
            continue
        surface["methods"][f"{path}.{name}"] = parameters(member)
        if not name.startswith(NOT_CALLED):
            # Some methods need arguments, and some do not suit this example's task.
            with contextlib.suppress(TypeError, ImportError, ho.HeldoutError):
                walk(f"{path}.{name}()", member(), surface, (*above, type(value)))


def key_paths(value, path=""):
    """Others choose the keys of libraries' versions and models' parameters, so those are left."""
    found = set()
    if isinstance(value, dict) and not path.endswith((".versions", ".params", ".settings")):
        for key, item in value.items():
            found |= {f"{path}.{key}"}
            found |= key_paths(item, f"{path}.*" if path.endswith(".metrics") else f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            found |= key_paths(item, f"{path}[]")
    return found


def promised_keys(value):
    """A `reason` stands only beside what is undefined, and these figures need not be."""
    by_chance = r"\.(baseline|coverage|entries\[\])\..*reason$"
    return sorted(key for key in key_paths(value) if not re.search(by_chance, key))


def commands(*, with_help=False):
    """By command, then by flag or by an argument's position: what it takes.

    `with_help` counts the words of a flag's help as choices, since some flags list theirs there.
    """
    program, found = examples.main, {}
    context = click.Context(program)
    for name in program.list_commands(context):
        found[name], position = {}, 0
        for p in program.get_command(context, name).params:
            spellings = [*p.opts, *p.secondary_opts]
            if isinstance(p, click.Argument):
                spellings, position = [f"argument {position}"], position + 1
            listed = re.findall(r"[\w-]+", p.metavar) if "|" in (p.metavar or "") else []
            words = re.findall(r"[\w-]+", getattr(p, "help", None) or "")
            # A flag that may be repeated holds its default in a list.
            default = ",".join(p.default) if isinstance(p.default, list) else p.default
            choices = list(getattr(p.type, "choices", listed))
            for spelling in spellings:
                found[name][spelling] = {
                    "values": 0 if getattr(p, "is_flag", False) else p.nargs,
                    "repeats": p.multiple,
                    "required": p.required,
                    "default": repr(default) if default and is_plain(default) else None,
                    "choices": choices + words if with_help else choices,
                }
    return found


def describe():
    surface = defaultdict(dict)
    for prefix, module in MODULES.items():
        surface["names"][prefix] = sorted(module.__all__)
        for name in module.__all__:
            value = getattr(module, name)
            if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
                surface["signatures"][f"{prefix}.{name}"] = parameters(value)
    for name, value in examples.objects().items():
        walk(name, value, surface)
        if hasattr(value, "to_dict") and is_ours(type(value)):
            surface["keys"][name] = promised_keys(value.to_dict())
    surface["commands"] = {
        f"{name} {flag}": takes
        for name, flags in commands().items()
        for flag, takes in flags.items()
    }
    for line, (code, printed) in examples.command_results().items():
        surface["exit_codes"][line] = code
        if printed is not None:
            surface["command_keys"][line] = promised_keys(printed)
    return surface


def write():
    """An entry a line."""
    sections = []
    for title, entries in describe().items():
        lines = (
            f"  {json.dumps(key)}: {json.dumps(value)}"
            for key, value in entries.items()
            if all(value != earlier[title].get(key) for earlier in RELEASES.values())
        )
        sections.append(f' "{title}": {{\n' + ",\n".join(lines) + "\n }")
    file = FOLDER / f"surface-{len(RELEASES) + 1}.json"
    file.write_text("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    write()
