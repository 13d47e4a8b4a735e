"""The replay digest: what base and head do to sample output, line by line."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from redactloop.cases.draw import draw
from redactloop.cases.model import own_text
from redactloop.errors import CandidateError, InputError
from redactloop.matching.exposure import newly_shown_words
from redactloop.matching.leaks import WORD
from redactloop.review.branch import Branch
from redactloop.text import counted

MAX_BYTES = 32 * 2**20
_BATCH_LINES, _BATCH_CHARACTERS = 20_000, 2 * 2**20  # for one child process
_CALL_LIMIT = 5  # seconds of CPU time
_SNIFFED = 1024  # characters in which a file that is no text shows a NUL
_DRAWN = re.compile(r"<<(.+?)>>")  # a pattern, so that no token-shaped value is committed


class Line(NamedTuple):
    file: str
    number: int
    text: str


class Changed(NamedTuple):
    line: Line
    before: str
    after: str


@dataclass(frozen=True)
class Sample:
    description: str  # names no file, since it goes into the pull request
    lines: list[Line]
    is_own: bool = True  # the person's, not the bundled one


@dataclass
class Replay:
    sample: Sample
    digests: tuple[str, ...] = ()  # of the base's output and the head's
    masked: list[Changed] = field(default_factory=list)
    exposed: list[Changed] = field(default_factory=list)
    otherwise_changed: list[Changed] = field(default_factory=list)
    newly_raising: int = 0
    failure: str = ""

    @property
    def digest(self) -> str:
        """Names this replay, by what both versions made of every line."""
        return hashlib.sha256(" ".join(self.digests).encode()).hexdigest()[:16]


def read_sample(place: Path | None) -> Sample:
    if place is None:
        text = files(__package__).joinpath("sample.log").read_text(encoding="utf-8")
        drawn = _DRAWN.sub(lambda found: draw("sample", str(found.start()), found[1]), text)
        lines = list(_lines("sample.log", drawn))
        return Sample(f"the bundled invented sample ({counted(len(lines), 'line')})", lines, False)
    if not place.exists():
        raise InputError(f"the samples {place} do not exist")
    paths, size = [], 0
    for path in _files(place):
        paths.append(path)
        if (size := size + path.stat().st_size) > MAX_BYTES:
            raise InputError(f"the samples {place} pass the limit of {MAX_BYTES >> 20} MB")
    lines, skipped = [], 0
    for path in paths:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in text[:_SNIFFED]:  # replaying it would give a false all-clear
            skipped += 1
        else:
            lines += _lines(path.name if path == place else str(path.relative_to(place)), text)
    if not lines:
        raise InputError(f"the samples {place} hold no line of text; unpack them, as UTF-8")
    size_of = f"{counted(len(lines), 'line')} in {counted(len(paths) - skipped, 'file')}"
    left_out = f", leaving out {counted(skipped, 'packed, binary or UTF-16 file')}"
    return Sample(size_of + left_out * bool(skipped), lines)


def _files(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    for folder, subfolders, names in os.walk(place, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _lines(name: str, text: str) -> Iterator[Line]:
    numbered = enumerate(text.split("\n"), start=1)
    return (Line(name, number, line) for number, line in numbered if line.strip())


def replay(branch: Branch, sample: Sample) -> Replay:
    result, hashes = Replay(sample), (hashlib.sha256(), hashlib.sha256())
    try:
        for batch in _batches(sample.lines):
            sides = [_outputs(branch, source, batch) for source in (branch.before, branch.after)]
            for digest, outputs in zip(hashes, sides, strict=True):
                for output in (output for of_line in outputs for output in of_line):
                    digest.update(f"{output}\n".encode(errors="backslashreplace"))
            for line, before, after in zip(batch, *sides, strict=True):
                if before != after:
                    _classify(result, line, before, after)
    except CandidateError as error:  # its text may quote the sample
        return Replay(sample, failure=f"the target ended in a {error.status}")
    result.digests = tuple(digest.hexdigest() for digest in hashes)
    return result


def _batches(lines: Sequence[Line]) -> Iterator[list[Line]]:
    batch: list[Line] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line.text)
        if len(batch) == _BATCH_LINES or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


_Outputs = tuple[str | None, ...]  # one for each function; None where it raised or stalled


def _outputs(branch: Branch, source: bytes, lines: Sequence[Line]) -> list[_Outputs]:
    functions = branch.project.settings.functions
    calls = [
        branch.evaluator.as_call(function, line.text) for line in lines for function in functions
    ]
    with branch.evaluator.warmed_up(source) as worker:
        results = worker.call(calls, _CALL_LIMIT)
    outputs = (r.output.get("message") if isinstance(r.output, dict) else r.output for r in results)
    texts = [None if output is None else own_text(output) for output in outputs]
    return [tuple(texts[i : i + len(functions)]) for i in range(0, len(texts), len(functions))]


def _classify(result: Replay, line: Line, before: _Outputs, after: _Outputs) -> None:
    """A line can be both newly masked and newly exposed."""
    words = Counter(WORD.findall(line.text))
    masked = exposed = None
    for old, new in zip(before, after, strict=True):
        if new is None and old is not None:
            result.newly_raising += 1
            return
        was, now = (words & Counter(WORD.findall(text or "")) for text in (old, new))
        changed = Changed(line, old or "", new or "")
        masked = masked or (changed if was - now else None)
        if old is not None and newly_shown_words(line.text, old, new or ""):
            exposed = exposed or changed
    result.masked += filter(None, [masked])
    result.exposed += filter(None, [exposed])
    if not (masked or exposed):
        old, new = next(both for both in zip(before, after, strict=True) if both[0] != both[1])
        result.otherwise_changed.append(Changed(line, old or "", new or ""))
