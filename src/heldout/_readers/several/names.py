"""The model and the seed that a file's name stands for."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from heldout._util.errors import InputError

MODEL, SEED = "{model}", "{seed}"
_EXAMPLE = '--name-pattern "{model}_seed{seed}"'
_TOKEN = re.compile(r"(\{[^{}]*\}|\*\*/|\*+)")
# Any other ending may be part of a name, as in llama3.1 or bert.large.
_FORMAT = re.compile(
    r"(?<=[^/])\.(csv|tsv|tab|txt|dat|data|out|jsonl?|ndjson|parquet|pq|xls[xmb]?|ods|arff)\Z", re.I
)
_GZIP = re.compile(r"(?<=[^/])\.gz(ip)?\Z", re.I)
# A seed is a whole number or else a whole word, so that seed1_old does not pass for another seed.
_SEEDS = (r"(?<![0-9])[0-9]+(?![0-9])", r"[^\W_]+(?![^\W_])")


@dataclass(frozen=True)
class FileName:
    """A path as it was given, and what it says."""

    path: str
    model: str | None = None
    seed: str | None = None


def read_names(paths: Sequence[str], pattern: str | None) -> list[FileName]:
    """Without a pattern, a file's stem is its model."""
    _refuse_repeated(paths)
    expressions = _expressions(MODEL if pattern is None else pattern)
    names = []
    for path in paths:
        whole = os.path.abspath(os.path.expanduser(path)).replace(os.sep, "/")
        unzipped = _GZIP.sub("", whole)
        forms = (_FORMAT.sub("", unzipped), unzipped, whole)
        matches = (one.search(form) for form in forms for one in expressions)
        if (found := next(filter(None, matches), None)) is None:
            raise InputError(
                f"the name {path} does not match --name-pattern {pattern!r}. Leave the file out, "
                f"or change the pattern: {MODEL} and * stand for any text within one name, and "
                f"{SEED} for a number or a word."
            )
        names.append(FileName(path, **found.groupdict()))
    return names


def _refuse_repeated(paths: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for path in paths:
        if path == "-":
            raise InputError("standard input has no name to tell its model by. Save it as a file.")
        if (real := os.path.realpath(os.path.expanduser(path))) in seen:
            also = "" if seen[real] == path else f", once as {seen[real]}"
            raise InputError(f"{path} is given twice{also}. Name each file once.")
        seen[real] = path


def _expressions(pattern: str) -> list[re.Pattern[str]]:
    """Of the end of a path, the preferred first. The user's own characters are all escaped."""
    if not pattern.strip():
        raise InputError(f"--name-pattern is empty. Give one such as {_EXAMPLE}.")
    tidy = posixpath.normpath(os.path.expanduser(pattern).replace(os.sep, "/"))
    # The ending is optional anyway, and here the wildcard could take part of a name.
    tidy = re.sub(r"\A(\.\./|/)+|\.\*\Z", "", tidy)
    tokens = [token for token in _TOKEN.split(tidy) if token]
    for token in tokens:
        if token not in (MODEL, SEED) and {"{", "}"} & set(token):
            raise InputError(
                f"--name-pattern has {token!r}, but its only fields are {MODEL} and {SEED}, as in "
                f"{_EXAMPLE}. Write * for any other part that varies."
            )
    seeds = (*_SEEDS, "[^/]+") if SEED in tidy.split("/") else _SEEDS
    return [re.compile(rf"(?:\A|/){_translated(tokens, seed)}\Z") for seed in seeds]


def _translated(tokens: Sequence[str], seed: str) -> str:
    """The model takes all that it can, so that bert_base and bert_large never become one."""
    fields, parts = {MODEL: "[^/]+", SEED: seed}, []
    for position, token in enumerate(tokens):
        if token in fields:
            name, again = token.strip("{}"), token in tokens[:position]
            parts.append(f"(?P={name})" if again else f"(?P<{name}>{fields[token]})")
        elif token == "**/":
            parts.append("(?:[^/]+/)*?")
        else:
            parts.append("[^/]*?" if token.startswith("*") else re.escape(token))
    return "".join(parts)


def pattern_by_folder(first: str, second: str) -> str | None:
    """A pattern that tells apart two files of one name by the last folder in which they differ."""
    ours, theirs = (os.path.abspath(path).split(os.sep)[::-1] for path in (first, second))
    for depth, (one, other) in enumerate(zip(ours, theirs, strict=False)):
        if depth and one != other:
            if (numbered := re.fullmatch(r"(seed\D?)\d+", one, re.I)) and depth + 1 < len(ours):
                return "/".join([MODEL, numbered[1] + SEED, *"*" * depth])
            return "/".join([MODEL, *"*" * depth])
    return None
