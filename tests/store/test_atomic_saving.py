"""Whatever stops a save, the folder holds one whole result and takes the next."""

import contextlib
import errno
import io
import itertools
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import heldout as ho
from heldout._store import staging
from heldout._util.files import write_atomically
from tests.support.data import numbers

PLAN = ho.kfold(2)
X, Y = numbers(30)
OPERATIONS = ("open", "mkdir", "rename", "replace", "unlink", "rmdir", "fsync", "listdir")


@pytest.fixture(autouse=True)
def plain_reports(monkeypatch):
    """A real page takes a second. This one only tells the results apart."""
    monkeypatch.setattr("heldout._results.base.page_of", lambda named: repr(named[0][1].provenance))


@pytest.fixture(scope="module")
def results():
    old, new = (ho.evaluate(Ridge(seed), X, Y, plan=PLAN, random_state=seed) for seed in (1, 9))
    return {"old": old, "new": new, "check": ho.check(X, Y)}


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@contextlib.contextmanager
def before_each_operation(act):
    def watched(function):
        def operation(*arguments, **options):
            # The lock's own operations belong to filelock.
            if not any(str(argument).endswith("lock") for argument in arguments[:1]):
                act()
            return function(*arguments, **options)

        return operation

    with pytest.MonkeyPatch.context() as patch:
        for name in OPERATIONS:
            patch.setattr(os, name, watched(getattr(os, name)))
        patch.setattr(staging, "open", watched(open), raising=False)
        patch.setattr(io, "open", watched(io.open))
        yield


@pytest.fixture(params=[("old", "new"), (None, "new"), ("old", "check")], ids=str)
def overwrite(request, results, tmp_path, monkeypatch):
    return Overwrite(*map(results.get, request.param), tmp_path, monkeypatch)


class Overwrite:
    """A folder before and after a save, and what must hold of one that was stopped in between."""

    def __init__(self, old, new, root, monkeypatch):
        self.new, self.start, self.copies = new, root / "start", itertools.count()
        self.start.mkdir()
        if old is not None:
            old.save(self.start)
            (self.start / "notes.txt").write_text("mine")
        # Serialising is slow and touches no file, so it is done once.
        contents, as_dict = new._contents(), new.to_dict()
        monkeypatch.setattr(type(new), "_contents", lambda self: contents)
        monkeypatch.setattr(type(new), "to_dict", lambda self: as_dict)
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        new.save(finished := self.copy_of(self.start))
        self.before, self.after = files_in(self.start), files_in(finished)

    def copy_of(self, folder):
        return shutil.copytree(folder, self.start.with_name(str(next(self.copies))))

    def check(self, folder):
        """Returns whether the folder held the new result."""
        try:
            manifest = staging.read_current(folder, "run.json")
        except FileNotFoundError:
            manifest = None
        is_new = manifest == self.after["run.json"]
        for name, content in (self.after if is_new else self.before).items():
            assert staging.read_current(folder, name) == content
        if manifest is None:
            with pytest.raises(ho.HeldoutError, match="no finished result"):
                ho.load(folder)
        else:
            assert ho.load(folder).provenance == (self.new if is_new else self.old()).provenance
        self.new.save(folder)
        assert files_in(folder) == self.after
        assert not (folder / ".heldout").exists()
        return is_new

    def old(self):
        return ho.load(self.start)


@pytest.mark.filterwarnings("ignore:.*is kept in")
def test_a_kill_at_any_moment_leaves_one_whole_result(overwrite):
    """A kill runs no clean-up, so it leaves what is on the disk at that moment."""
    folder, moments, busy = overwrite.copy_of(overwrite.start), [], []

    def remember():
        if not busy:
            busy.append(True)
            if not moments or files_in(folder) != files_in(moments[-1]):
                moments.append(overwrite.copy_of(folder))
            busy.clear()

    with before_each_operation(remember):
        overwrite.new.save(folder)
    are_new = [overwrite.check(moment) for moment in moments]
    assert are_new == sorted(are_new)
    assert set(are_new) == {False, True}


@pytest.mark.filterwarnings("ignore:.*is kept in")
@pytest.mark.parametrize(
    ("overwrite", "fault", "lasts"),
    [
        (("old", "new"), OSError(errno.ENOSPC, "No space left on device"), True),
        (("old", "check"), OSError(errno.EIO, "Input/output error"), False),
        (("old", "new"), KeyboardInterrupt(), False),
    ],
    indirect=["overwrite"],
    ids=["full disk", "passing fault", "ctrl-c"],
)
def test_failing_every_file_operation_in_turn_leaves_one_whole_result(overwrite, fault, lasts):
    are_new = []
    for turn in itertools.count(1):
        folder, calls, saved = overwrite.copy_of(overwrite.start), itertools.count(1), False

        def fail(turn=turn, calls=calls):
            if (call := next(calls)) == turn or (lasts and call > turn):
                raise fault

        with before_each_operation(fail), contextlib.suppress(ho.HeldoutError, KeyboardInterrupt):
            overwrite.new.save(folder)
            saved = True
        if not lasts:
            in_place = {k: v for k, v in files_in(folder).items() if not k.startswith(".heldout")}
            assert in_place in (overwrite.before, overwrite.after)
        are_new.append(overwrite.check(folder))
        assert are_new[-1] or not saved
        if next(calls) <= turn:
            break
    assert min(are_new.count(False), are_new.count(True)) > 5


@pytest.mark.parametrize(
    "model", [Ridge(alpha=-1), make_pipeline(FunctionTransformer(lambda X: X), Ridge())]
)
@pytest.mark.filterwarnings("ignore::heldout.HeldoutWarning")
def test_a_run_without_a_model_to_store_spares_a_good_one(model, results, tmp_path):
    results["old"].save(tmp_path)
    before = files_in(tmp_path)
    with pytest.raises(ho.HeldoutError, match="holds a delivered model"):
        ho.evaluate(model, X, Y, plan=PLAN).save(tmp_path)
    assert files_in(tmp_path) == before
    (tmp_path / "model.skops").write_bytes(b"spoiled")
    ho.evaluate(model, X, Y, plan=PLAN).save(tmp_path)
    assert not (tmp_path / "model.skops").exists()


def test_another_study_sets_a_delivered_model_aside(results, tmp_path):
    for name, subfolder in (("old", "earlier"), ("new", "earlier-2")):
        results[name].save(tmp_path)
        with pytest.warns(ho.HeldoutWarning, match=f"kept in .*{subfolder}"):
            ho.score(Y, predictions=X[:, 0], out=tmp_path)
        kept = ho.load(tmp_path / subfolder).model
        np.testing.assert_array_equal(kept.predict(X), results[name].model.predict(X))
    assert not (tmp_path / "model.skops").exists()


@pytest.mark.parametrize("name", ["old", "check"])
@pytest.mark.parametrize("left", [None, b"", b"\0" * 50, b"[]", b'{"format": 1}', 40])
def test_the_advice_for_a_damaged_folder_works(name, left, results, tmp_path):
    results[name].save(folder := tmp_path / "run")
    whole = (folder / "run.json").read_bytes()
    (folder / "run.json").unlink()
    if left is not None:
        (folder / "run.json").write_bytes(whole[:left] if isinstance(left, int) else left)
    with pytest.raises(ho.HeldoutError) as refusal:
        ho.load(folder)
    same_folder = str(refusal.value).endswith(("run it again.", "again to finish it."))
    assert same_folder or name == "check"
    if same_folder:
        results[name].save(folder)
        assert ho.load(folder).to_dict() == results[name].to_dict()


def test_a_real_report_vouches_for_a_broken_manifest_only(results, tmp_path, monkeypatch):
    monkeypatch.undo()
    results["check"].save(tmp_path)
    (tmp_path / "run.json").write_text('{"mine": 1}')
    with pytest.raises(ho.HeldoutError, match="holds something other"):
        results["check"].save(tmp_path)
    (tmp_path / "run.json").write_text("")
    results["check"].save(tmp_path)


def test_a_loaded_run_finds_its_model_from_anywhere_until_it_is_replaced(
    results, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    results["old"].save("run")
    first, second = ho.load("run"), ho.load("run")
    monkeypatch.chdir(tmp_path / "run")
    np.testing.assert_array_equal(first.model.predict(X), results["old"].model.predict(X))
    results["new"].save(".")
    with pytest.raises(ho.HeldoutError, match="another result has been saved"):
        second.model.predict(X)


def test_a_folder_that_finder_has_shown_is_still_empty(results, tmp_path):
    (tmp_path / ".DS_Store").touch()
    results["check"].save(tmp_path)
    with pytest.raises(ho.HeldoutError, match="part of a stored result"):
        ho.write_report(tmp_path, tmp_path / "RUN.JSON")


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_replaced_file_stays_private(tmp_path):
    (path := Path(tmp_path, "predictions.csv")).touch(0o600)
    write_atomically(path, ["new"])
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_the_advice_for_a_model_from_a_file_elsewhere_works(tmp_path, monkeypatch):
    file = tmp_path / "elsewhere.py"
    file.write_text("from sklearn.linear_model import Ridge\nclass Own(Ridge): pass\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        ho.evaluate(f"{file}:Own", X, Y, plan=PLAN, out=tmp_path / "run")
    del sys.modules["elsewhere"]
    with pytest.raises(ho.InputError, match=r"PATH/elsewhere\.py:Own"):
        ho.load(tmp_path / "run").model.predict(X)
    assert len(ho.load(tmp_path / "run", trust=f"{file}:Own").model.predict(X)) == len(X)
