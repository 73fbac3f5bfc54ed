"""Everything that a release offered is still there. More is allowed."""

import functools
import re

import pytest

from tests.released import examples, surface

# Defaults that changed on purpose: (function, parameter) -> (today's default, the reason).
CHANGED_DEFAULTS = {}
# At first these studies took `**options`: the arguments of `evaluate`, but for the ones listed.
_OWN = {"models", "X", "y", "select", "by", "training_loss"}
TOOK_OPTIONS = {f"heldout.{name}": _OWN for name in ("learning_curve", "lesion", "resources")}
TOOK_OPTIONS["heldout.permutation_test"] = _OWN | {"interval"}

pytestmark = [
    pytest.mark.xdist_group("released"),
    pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning"),
]


@pytest.fixture(params=surface.RELEASES)
def release(request):
    """What it added to those before."""
    return surface.RELEASES[request.param]


@pytest.fixture(scope="module")
def reach():
    """Gives the objects at a path: none if the path is broken."""
    roots = examples.objects()

    @functools.cache
    def at(path):
        if path in roots:
            return [roots[path]]
        start, step = re.fullmatch(r"(.+)(\[\]|\(\)|\.\w+)", path).groups()
        if step == "[]":
            return [item for value in at(start) for item in surface.items(value)]
        if step == "()":
            return [method() for method in at(start)]
        return [getattr(value, step[1:]) for value in at(start) if hasattr(value, step[1:])]

    return at


@pytest.fixture(scope="module")
def command_results():
    return examples.command_results()


def broken_parameters(path, function, released):
    today = surface.parameters(function)
    for name, (kind, position, default) in released.items():
        default = CHANGED_DEFAULTS.get((path, name), [default])[0]
        if name not in today:
            yield f"{path} lost {name}"
            continue
        new_kind, new_position, new_default = today[name]
        widened = kind == "keyword_only" and new_kind == "positional_or_keyword"
        if not widened and (new_kind, new_position) != (kind, position):
            yield f"{path}: {name} was {kind} at {position}, and is {new_kind} at {new_position}"
        if default is not None and (new_default is None or default not in ("...", new_default)):
            yield f"{path}: the default of {name} was {default}, and is {new_default}"
    for name, (kind, _, default) in today.items():
        if name not in released and default is None and not kind.startswith("var_"):
            yield f"{path} now requires {name}"


def test_names(release):
    lost = [
        f"{prefix}.{name}"
        for prefix, module in surface.MODULES.items()
        for name in release["names"].get(prefix, ())
        if name not in module.__all__ or not hasattr(module, name)
    ]
    assert lost == []


def test_parameters_of_functions_and_classes(release):
    broken = []
    for path, released in release["signatures"].items():
        prefix, _, name = path.rpartition(".")
        if path in TOOK_OPTIONS and "options" in released:
            shared = release["signatures"]["heldout.evaluate"].items()
            released = {key: kind for key, kind in released.items() if key != "options"}
            released |= {key: kind for key, kind in shared if key not in TOOK_OPTIONS[path]}
        broken += broken_parameters(path, getattr(surface.MODULES[prefix], name), released)
    assert broken == []


def test_attributes(release, reach):
    lost = [
        f"{path}.{name}"
        for path, names in release["attributes"].items()
        for name in names
        if not reach(f"{path}.{name}")
    ]
    assert lost == []


def test_parameters_of_methods(release, reach):
    broken = []
    for path, released in release["methods"].items():
        methods = reach(path)
        broken += broken_parameters(path, methods[0], released) if methods else [f"{path} is gone"]
    assert broken == []


def test_columns_of_tables(release, reach):
    lost = [
        f"{path}[{column!r}]"
        for path, columns in release["columns"].items()
        for column in columns
        if not any(column in map(str, table.columns) for table in reach(path))
    ]
    assert lost == []


def test_keys_of_results(release, reach):
    lost = [
        f"{name}{key}"
        for name, keys in release["keys"].items()
        for key in sorted(set(keys) - surface.key_paths(reach(name)[0].to_dict()))
    ]
    assert lost == []


def test_commands_and_flags(release):
    commands, broken = surface.commands(with_help=True), []
    for path, released in release["commands"].items():
        command, flag = path.split(" ", 1)
        if (today := commands.get(command, {}).get(flag)) is None:
            broken.append(f"{path} is gone")
            continue
        kept = {
            "values": today["values"] == released["values"],
            "repeats": today["repeats"] or not released["repeats"],
            "required": released["required"] or not today["required"],
            "default": released["default"] in (None, today["default"]),
            "choices": set(released["choices"]) <= set(today["choices"]),
        }
        broken += [f"{path}: {k} was {released[k]}, and is {today[k]}" for k in kept if not kept[k]]
    # A new command may require what it likes.
    known = {path for any_release in surface.RELEASES.values() for path in any_release["commands"]}
    for command in {path.partition(" ")[0] for path in release["commands"]} & commands.keys():
        flags = commands[command]
        required = (f"{command} {flag}" for flag, takes in flags.items() if takes["required"])
        broken += [f"{path} is now required" for path in required if path not in known]
    assert broken == []


def test_exit_codes(release, command_results):
    released = release["exit_codes"]
    assert {line: command_results[line][0] for line in released} == released


def test_keys_of_commands(release, command_results):
    lost = [
        f"{line}: {key}"
        for line, keys in release["command_keys"].items()
        for key in sorted(set(keys) - surface.key_paths(command_results[line][1]))
    ]
    assert lost == []
