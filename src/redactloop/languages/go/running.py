"""Builds and starts the worker, the unit tests and the full suite, with the Go on the path."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from redactloop.config import Project, Settings
from redactloop.errors import CrashError, InputError
from redactloop.functions import INPUT, uses_input
from redactloop.languages.base import Launch, Raises, Site, TestResults
from redactloop.languages.go import callables
from redactloop.languages.go.caches import linked_cache, standard_cache
from redactloop.languages.programs import ask_program
from redactloop.languages.trees import TreeLanguage, field, of_kind
from redactloop.repo.copies import remove_tree
from redactloop.text import clip

OLDEST = (1, 18)
WORKER = Path(__file__).with_name("worker.go")

_OUTCOME = re.compile(r"(?m)^\s*--- (PASS|FAIL): (\S+)")
_parse = TreeLanguage("go").parse


def module_of(copy: Project) -> Path | None:
    """The go.mod of the target."""
    places = (f / "go.mod" for f in copy.target.parents if f.is_relative_to(copy.tree))
    return next(filter(Path.is_file, places), None)


class GoTools:
    no_tests_status: int | None = None
    test_runner = "go test"
    is_held_by_source = True
    agent_variables: Mapping[str, str] = {}

    def __init__(self, copy: Project) -> None:
        advice = "install Go {}.{} or later, so that `go` is on the PATH".format(*OLDEST)
        question = ("go", "env", "GOVERSION", "GOROOT", "GOMODCACHE")
        version, root, modules = ask_program(question, copy, advice).split("\n")[:3]
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
            raise InputError(f"{root} is {version or 'too old'}; {advice}")
        self._go, self._modules = Path(root, "bin/go"), Path(modules)
        self.description = f"{version.removeprefix('go')}, {self._go}"
        self._variables = {
            "GOROOT": root,
            "GOMODCACHE": modules,
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "CGO_ENABLED": "0",
            "GO_TELEMETRY_CHILD": "2",  # or each build would start a process to report on it
            # Without paths in what is compiled, every copy of the repo can use one cache.
            "GOFLAGS": "-trimpath -buildvcs=false",
        }
        self._named = copy.settings.functions

    def owns(self, folder: Path) -> bool:
        return folder.is_relative_to(self._modules)

    def function(self, entry: str) -> str:
        return entry

    def worker(self, site: Site) -> Launch:
        tree, folder = _parse(site.copy.target.read_bytes()), site.copy.target.parent
        offered = [offer.name for offer in callables.offers(tree) if not offer.needs]
        entries = [*self._named, *offered]
        finders = (callables.switches, callables.list_options)
        entries += [s.function for e in entries for find in finders for s in find(tree, e)]
        bodies = {entry: callables.adapter(tree, entry) for entry in entries}
        makers = "".join(
            f"{json.dumps(entry, ensure_ascii=False)}: func() interface{{}} {{ {body} }},\n"
            for entry, body in bodies.items()
            if body
        )
        table = f"map[string]func() interface{{}}{{\n{makers}}}"
        pointers = "".join(f", &{name}" for name in callables.variables(tree))
        package, path = callables.package_name(tree), _import_path(site.copy)
        # Files are initialised in the order of their names, so the package is ready by then.
        added = {
            "zzzz_redactloop.go": (
                f'package {package}\nimport {callables.WORKER} "{path}/redactloopworker"\n'
                f"func init() {{ {callables.WORKER}.Serve({table}{pointers}) }}"
            ),
            "redactloopworker/worker.go": WORKER.read_text(),
            "redactloopmain/main.go": f'package main\nimport _ "{path}"\nfunc main() {{}}',
        }
        built = Path(tempfile.mkdtemp(dir=site.built))
        overlay = {str(folder / name): str(built / Path(name).name) for name in added}
        for name, code in added.items():
            (built / Path(name).name).write_text(code, encoding="utf-8")
        (built / "overlay.json").write_text(json.dumps({"Replace": overlay}))
        main = "." if package == "main" else "./redactloopmain"
        program = self._build(site, built, ["build", f"-overlay={built}/overlay.json"], main)
        # With one thread, CPU time is the call's own.
        return Launch([str(program)], {"GOMAXPROCS": "1"}, [program])

    def _build(self, site: Site, built: Path, words: list[str], package: str) -> Path:
        """The first version's worker leaves the project's other packages compiled for the rest."""
        warm = [site.first.once("standard cache", lambda: self._standard_cache(site.first.copy))]
        shared = site.first.built / "cache"
        warm += [shared] * shared.is_dir()
        cache = linked_cache(warm[-1], built / "cache")
        argv = [str(self._go), *words, "-ldflags=-s -w", "-o", str(built / "program"), package]
        variables = {**self._variables, "GOCACHE": str(cache)}
        reads = (*self._files, *warm)
        site.build(Launch(argv, variables, reads, folder=site.copy.target.parent), built)
        if site is site.first and words[0] == "build":
            cache.rename(shared)
        else:
            remove_tree(cache)
        return built / "program"

    @property
    def _files(self) -> tuple[Path, ...]:
        root = self._go.parents[1]  # a distribution may spread it over several folders, with links
        return (root, *root.iterdir(), self._go, self._modules)

    def _standard_cache(self, copy: Project) -> Path:
        sources = (_parse(path.read_bytes()) for path in copy.target.parent.glob("*.go"))
        specs = (spec for tree in sources for spec in of_kind(tree, "import_spec"))
        imports = {field(spec, "path")[1:-1] for spec in specs}
        plain = [name for name in imports if re.fullmatch(r"(?!internal|cmd)[a-z\d/]+", name)]
        return standard_cache(self._go, self._variables, plain)

    def run_tests(self, site: Site, tests: Sequence[Path]) -> TestResults:
        passed, failed = set(), {}
        for folder in dict.fromkeys(test.parent for test in tests):
            code = "".join(t.read_text("utf-8", "replace") for t in tests if t.parent == folder)
            names = re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", code)
            program = self._test_program(site, folder)
            argv = [str(program), "-test.v", f"-test.run=^({'|'.join(names)})$"]
            status, printed = site.test(Launch(argv, {}, [program], folder=folder))
            for outcome, name in _OUTCOME.findall(printed):
                if outcome == "PASS":
                    passed.add(name)
                else:
                    failed[name] = _said_by(name, printed)
            if (status or not re.search(r"(?m)^PASS$", printed)) and not failed:
                said = clip(" ".join(printed[-400:].split()), 400)
                raise CrashError(f"unit tests failed: {said or f'status {status}'}")
        # A test fails with its subtests, which say why.
        causes = {n: why for n, why in failed.items() if not any(f"{n}/" in m for m in failed)}
        return TestResults(frozenset(passed), causes)

    def _test_program(self, site: Site, folder: Path) -> Path:
        def build() -> Path:
            built = Path(tempfile.mkdtemp(dir=site.built))
            program = self._build(site, built, ["test", "-c", "-vet=off"], str(folder))
            if not program.exists():
                raise CrashError(f"unit tests failed: {site.copy.name(folder)} has no Go tests")
            return program

        return site.once(f"tests in {folder}", build)

    def suite(self, copy: Project, words: Sequence[str]) -> Launch | None:
        if copy.settings.suite == Settings.model_fields["suite"].default:
            words = ["go", "test", "./..."]
        warm = self._standard_cache(copy)
        variables = {
            "GOCACHE": str(linked_cache(warm, copy.tree.with_name("go-cache"))),
            "PATH": os.pathsep.join([str(self._go.parent), *os.get_exec_path()]),
        }
        return Launch(words, self._variables | variables, (*self._files, warm))

    def corpus_test(self, site: Site, project: Project, place: Path, raises: Raises) -> str:
        settings, tree = project.settings, _parse(project.target.read_bytes())

        def row(entry: str) -> str:
            function = callables.spelled(tree, entry)
            if uses_input(entry):
                first = "func(results ...interface{}) interface{} { return results[0] }"
                function = (
                    f"func({INPUT} string) interface{{}} {{\n\t\t\tfirst := {first}\n"
                    f"\t\t\treturn first({entry})\n\t\t}}"
                )
            return f"\t\t{{{json.dumps(entry)}, {json.dumps(settings.takes(entry))}, {function}}},"

        corpus = os.path.relpath(project.folder / settings.corpus, (project.folder / place).parent)
        template = files(__package__).joinpath("corpus_test.go.txt").read_text(encoding="utf-8")
        return (
            template.replace("@package", callables.package_name(tree))
            .replace("@corpus", json.dumps(corpus, ensure_ascii=False))
            .replace("@functions", "\n".join(map(row, settings.functions)))
        )


def _import_path(copy: Project) -> str:
    manifest = module_of(copy)
    named = manifest and re.search(r'(?m)^\W*module\s+"?([^\s"]+)', manifest.read_text("utf-8"))
    if not manifest or not named:
        raise InputError(f"the go.mod of {copy.settings.target} names no module")
    return Path(named[1], copy.target.parent.relative_to(manifest.parent)).as_posix()


def _said_by(test: str, printed: str) -> str:
    said = re.search(rf"(?m)^=== \w+\s+{re.escape(test)}\n\s+(\S.*)|^(panic: .*)", printed)
    return (said[1] or said[2]) if said else ""
