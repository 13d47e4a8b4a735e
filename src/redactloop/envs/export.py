"""Writes an environment as a folder that needs no redactloop, ready for `openenv push`."""

import json
import re
import tempfile
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from string import Template

from redactloop.envs.kit import Kit
from redactloop.saving import require_new_or_empty

_OWN = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from redactloop\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_FILES = {
    "Dockerfile.txt": "Dockerfile",
    "README.md.txt": "README.md",
    "init.py.txt": "__init__.py",
    "app.py.txt": "server/app.py",
    "client.py.txt": "client.py",
    "inference.py.txt": "inference.py",
    "openenv.yaml.txt": "openenv.yaml",
    "pyproject.toml.txt": "pyproject.toml",
}


def export_folder(kit: Kit, folder: Path) -> None:
    require_new_or_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    files = _with_imports(dict(_own_files(kit)), kit.package)
    # Written aside, so that a full disk leaves the folder empty for another try.
    with tempfile.TemporaryDirectory(dir=folder) as aside:
        for name, text in files.items():
            path = Path(aside, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        for entry in list(Path(aside).iterdir()):
            entry.rename(folder / entry.name)


def _own_files(kit: Kit) -> Iterator[tuple[str, str]]:
    values = {
        "package": kit.package,
        "project": kit.package.replace("_", "-"),
        "summary": kit.summary,
        "client": kit.client.__name__,
        "action": kit.action.__name__,
        "observation": kit.observation.__name__,
        "trl_environment": kit.trl_environment.__name__,
        "version": metadata.version("redactloop"),
        "dependencies": "".join(f"    {json.dumps(line)},\n" for line in _requirements()),
    }
    for source, name in _FILES.items():
        template = (Path(__file__).with_name("export_files") / source).read_text(encoding="utf-8")
        yield name, Template(template).substitute(values)
    yield "server/__init__.py", ""
    [root] = map(Path, import_module(kit.package).__path__)
    for path in (*root.glob("*.py"), *root.glob("data/*.toml")):
        if path.name != "cases.py":  # it serves the loop
            yield f"{kit.package}/{path.relative_to(root)}", path.read_text(encoding="utf-8")


def _requirements() -> Iterator[str]:
    """Those of the extra. Faker is pinned, since another release draws other names from a seed."""
    for line in metadata.requires("redactloop") or ():
        requirement, _, marker = line.partition(";")
        if requirement.startswith("faker"):
            yield f"faker=={metadata.version('faker')}"
        elif "envs" in marker or requirement.startswith("pydantic"):
            yield requirement.strip()


def _with_imports(files: dict[str, str], package: str) -> dict[str, str]:
    """Adds the modules that the files import, under a name that cannot shadow a real redactloop."""
    pending = ["envs/stand_ins.txt", *(n for text in files.values() for n in _imported(text))]
    while pending:
        name = pending.pop()
        if (place := f"{package}/_redactloop/{name}") not in files:
            files[place] = (_OWN / name).read_text(encoding="utf-8")
            pending += _imported(files[place])
            pending += [str(parent / "__init__.py") for parent in Path(name).parents]
    own_name = rf"from {package}._redactloop.\1 import \2"
    return {name: _IMPORT.sub(own_name, text) for name, text in files.items()}


def _imported(text: str) -> Iterator[str]:
    """The files. What is imported from a package may be a module of it."""
    for module, names in _IMPORT.findall(text):
        path = module.replace(".", "/")
        inside = (f"{path}/{name}.py" for name in ("__init__", *re.findall(r"\w+", names)))
        yield from (name for name in (f"{path}.py", *inside) if (_OWN / name).is_file())
