"""Finished fits, which a repeated study recalls candidate by candidate."""

import contextlib
import json
import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

from heldout._data.dataset import Dataset
from heldout._engine.job import CandidateResult, Job, JobResult
from heldout._engine.resume.canonical import Indescribable
from heldout._engine.resume.codec import Entry, Fit, decode, encode
from heldout._engine.resume.files import Logs
from heldout._engine.resume.keys import JobKeys, KeyMaker, are_unchanged
from heldout._engine.resume.records import Place, RecordFile
from heldout._engine.resume.surroundings import installed_packages
from heldout._util.errors import warn

# What a saved study may leave: the predictions of a few models on a million rows.
MAX_KEPT_BYTES = 200_000_000
# The key of the records that list the installed packages.
_PACKAGES = bytes(32)

# How a study ended. An incomplete one is saved, but lost a model or a job.
Ending: TypeAlias = Literal["unsaved", "incomplete", "complete"]


@dataclass(eq=False)
class Lookup:
    """What the journal has of one job, and what is left to run."""

    job: Job
    keys: JobKeys
    # By position in the job.
    known: dict[int, CandidateResult] = field(default_factory=dict)
    shared_warnings: tuple[str, ...] = ()

    @property
    def missing(self) -> list[int]:
        return [index for index in range(len(self.job.candidates)) if index not in self.known]

    def remainder(self) -> Job:
        left = tuple(self.job.candidates[index] for index in self.missing)
        return replace(self.job, candidates=left) if self.known else self.job

    def joined(self, done: JobResult) -> JobResult:
        """The whole job's result, given the remainder's."""
        if not self.known:
            return done
        results = self.known | dict(zip(self.missing, done.results, strict=True))
        seconds = done.seconds + sum(result.seconds for result in self.known.values())
        in_order = tuple(results[index] for index in sorted(results))
        return JobResult.of(in_order, seconds, self.shared_warnings + done.shared_warnings)


class Journal:
    """The fits that earlier runs made in a folder, and those of this one.

    A study that `measures_time` can be resumed, but shares no fit with any other run.
    """

    def __init__(
        self, path: Path, data: Dataset, timeout: float | None, *, measures_time: bool = False
    ) -> None:
        self._path, self._timeout, self._measures_time = path, timeout, measures_time
        self._keys = KeyMaker(data, "times" if measures_time else "predictions")
        self._records = RecordFile(path)
        self._logs = Logs()
        self._said: set[str] = set()
        # The records that this run has read or written, with the seconds that they spare.
        self._used: dict[Place, float] = {}
        # The candidates in the records read so far. An adaptive search has a record for each.
        self._contents: dict[Place, set[str]] = {}
        self.recalled_fits = 0
        self._packages = self._check_packages()

    def _check_packages(self) -> Place | None:
        """Any package may serve a model, so an upgrade voids all. A new one voids nothing."""
        now, before = installed_packages(), {}
        with contextlib.suppress(KeyError, TypeError, ValueError):
            place = self._records.places.pop(_PACKAGES)[-1]
            before = dict(json.loads(self._records.read(place)))
            if before == before | now:
                return place
        if not before or any(before.get(name, version) != version for name, version in now.items()):
            self._records.clear()
            before = {}
        return self._append(_PACKAGES, json.dumps(before | now).encode())

    def look_up(self, job: Job) -> Lookup | None:
        """None for a job that is never reused: it is not resumable, or cannot be described."""
        if not job.resumable or self._packages is None:
            return None
        try:
            lookup = Lookup(job, self._keys.keys(job))
        except Indescribable as reason:
            name = type(job.estimator).__name__
            self._say(f"Fits of {name} cannot be reused: it cannot be described ({reason}).")
            return None
        names = [key.digest.hex() for key in lookup.keys.candidates]
        for place in reversed(self._records.places.get(lookup.keys.job.digest, [])):
            if place in self._contents and self._contents[place].isdisjoint(names):
                continue
            if lookup.missing and (entry := decode(self._records.read(place))):
                self._contents[place] = set(entry.fits)
                self._take(lookup, names, entry, place)
        return lookup

    def _take(self, lookup: Lookup, names: list[str], entry: Entry, place: Place) -> None:
        keys = lookup.keys
        # Nobody knows which candidate caused such a warning, so all must still be in the job.
        if entry.shared_warnings and not set(entry.fits) <= set(names):
            return
        found = {}
        for index in lookup.missing:
            fit, own = entry.fits.get(names[index]), (keys.job, keys.candidates[index])
            if fit and are_unchanged(fit.inputs, *own) and self._is_in_time(fit.result, entry):
                found[index] = fit.result
        for family in keys.families:
            if not all(index in found for index in family):
                found = {index: result for index, result in found.items() if index not in family}
        if found:
            lookup.known |= found
            lookup.shared_warnings += entry.shared_warnings
            self._used[place] = sum(result.seconds for result in found.values())

    def _is_in_time(self, result: CandidateResult, entry: Entry) -> bool:
        """A fit that a shorter timeout might stop has to face it."""
        longest = min(result.seconds + entry.shared_seconds, entry.timeout or math.inf)
        return self._timeout is None or longest <= self._timeout

    def complete(self, lookup: Lookup, done: JobResult) -> JobResult:
        """Record what became of the remainder, and give the whole job's result."""
        self.recalled_fits += len(lookup.known)
        # A failure may have been the machine's fault, so it is tried again.
        if not all(map(_has_failed, done.results)):
            self._record(lookup, done)
        return lookup.joined(done)

    def _record(self, lookup: Lookup, done: JobResult) -> None:
        shared_seconds = max(done.seconds - sum(result.seconds for result in done.results), 0)
        share = shared_seconds / len(done.results)
        keys = (lookup.keys.job, *lookup.keys.candidates)
        logs = self._logs.among({path: state for key in keys for path, state in key.files.items()})
        inputs = lookup.keys.job.inputs(logs)
        entry = Entry({}, done.shared_warnings, shared_seconds, self._timeout)
        for index, result in zip(lookup.missing, done.results, strict=True):
            key = lookup.keys.candidates[index]
            needed = sorted(inputs | key.inputs(logs))
            fit = Fit(replace(result, seconds=result.seconds + share), needed)
            entry.fits[key.digest.hex()] = None if _has_failed(result) else fit
        if place := self._append(lookup.keys.job.digest, encode(entry)):
            self._used[place] = done.seconds

    def _append(self, key: bytes, body: bytes) -> Place | None:
        try:
            return self._records.append(key, body)
        except OSError as error:
            self._say(f"Progress cannot be saved in {self._path.parent}: {error.strerror}.")
            return None

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warn(message)

    def close(self, ending: Ending) -> None:
        """An unsaved study keeps all, to resume. A complete one keeps only what it used."""
        worth = {place: 0.0 for own in self._records.places.values() for place in own}
        worth = self._used if ending == "complete" else worth | self._used
        if self._measures_time and ending != "unsaved":
            worth = {}
        header = [self._packages] if self._packages else []
        room = math.inf if ending == "unsaved" else MAX_KEPT_BYTES - sum(p.size for p in header)
        kept = []
        for place in sorted(worth, key=lambda place: -worth[place] / place.size):
            if place.size <= room:
                kept.append(place)
                room -= place.size
        self._records.close(header + kept if kept else [])


def _has_failed(result: CandidateResult) -> bool:
    return result.shuffle_error is not None or any(
        one.error is not None for one in (result, *result.parts)
    )
