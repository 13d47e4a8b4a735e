"""Build caches. A candidate's own starts as links into one that no candidate has touched."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from redactloop.repo.copies import remove_tree

# What the worker, the corpus test and most redactors import.
_USUAL = "bufio crypto/sha256 encoding/base64 encoding/json net/url regexp slices sort testing"


def standard_cache(go: Path, variables: Mapping[str, str], imports: Iterable[str]) -> Path:
    """With the standard library's packages, which take half a minute to compile. It is kept."""
    key = sha256(f"{go.resolve()} {go.stat().st_mtime}".encode())
    cache = user_cache_path("redactloop") / f"go-{key.hexdigest()[:12]}"
    library = go.parents[1] / "src"
    wanted = {name for name in (*_USUAL.split(), *imports) if (library / name).is_dir()}
    # A confined agent's own `eval` cannot write there, and makes do with what it finds.
    with suppress(OSError), tempfile.TemporaryDirectory() as name:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "packages").open("a+") as record:
            record.seek(0)
            if not wanted <= set(record.read().split()):
                Path(name, "go.mod").write_text("module warm\n")
                lines = ["package warm", *(f'import _ "{each}"' for each in wanted)]
                Path(name, "warm_test.go").write_text("\n".join(lines))
                environment = {**variables, "GOCACHE": str(cache), "HOME": name, "GOWORK": "off"}
                done = subprocess.run([go, "test"], cwd=name, env=environment, capture_output=True)
                record.write("\n".join([*wanted, ""]) * (done.returncode == 0))
    return cache


def linked_cache(warm: Path, place: Path) -> Path:
    """Go can add to it, and whoever cannot write to `warm` can change nothing there."""
    remove_tree(place)
    place.mkdir()
    (place / "trim.txt").write_text(str(int(time.time())))  # or Go drops what looks unused
    for folder in warm.glob("??"):
        (own := place / folder.name).mkdir()
        for name in os.listdir(folder):  # noqa: PTH208  (a Path for each of thousands is slow)
            os.symlink(f"{folder}/{name}", f"{own}/{name}")  # noqa: PTH211
    return place
