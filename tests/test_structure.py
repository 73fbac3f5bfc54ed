"""Rules of the source that the linters do not check."""

import ast
import re
from pathlib import Path

import heldout

SOURCE = Path(heldout.__file__).parent
TREES = {path: ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}
# Its own, or documented by the standard library.
OWNERS, PUBLIC = {"self", "cls", "super()", "os", "sys"}, {"_replace", "_asdict"}


def private_uses(tree):
    """The underscore members that a file uses and does not define."""
    nodes = list(ast.walk(tree))
    members = [n for n in nodes if isinstance(n, ast.Attribute) and re.match("_[^_]", n.attr)]
    defined = {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
    defined |= {ast.unparse(n.target) for n in nodes if isinstance(n, ast.AnnAssign)}
    defined |= {n.attr for n in members if isinstance(n.ctx, ast.Store)}
    used = {n.attr for n in members if ast.unparse(n.value) not in OWNERS}
    return used - defined - PUBLIC


def test_no_file_uses_anothers_private_members():
    assert private_uses(ast.parse("class A:\n _own: int\na._own, b._theirs")) == {"_theirs"}
    assert {path.name: used for path, tree in TREES.items() if (used := private_uses(tree))} == {}


def test_every_class_says_what_it_is():
    classes = [n for tree in TREES.values() for n in ast.walk(tree) if isinstance(n, ast.ClassDef)]
    assert classes
    assert [node.name for node in classes if not ast.get_docstring(node)] == []


def test_the_architecture_page_names_files_that_exist():
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:_\w+|metrics)/[\w/.]*)`", page)
    assert paths
    assert [path for path in paths if not (SOURCE / path).exists()] == []
