"""JavaScript and TypeScript projects as people lay them out."""

import shutil
from pathlib import Path

import pytest
from harness import BIN, CONFINED, line
from toolchains import equip, install

from redactloop.languages import language_of

pytestmark = pytest.mark.skipif(not CONFINED, reason="needs Landlock and seccomp")

RULE = 'text.replace(/(password=)\\S+/g, "$1" + MASK)'
TYPED = f"""\
import {{ MASK }} from "@acme/masks";
import {{ same }} from "~/same.js";

export class Redactor {{
  constructor(private readonly enabled = true) {{}}
  scrub(text: string): string {{
    return this.enabled ? same({RULE}) : text;
  }}
}}
"""


def test_typescript_in_a_workspace_with_vitest(repo):
    install(equip(repo, "node"), "typescript", "vitest")
    repo.write("packages/masks/package.json", {"name": "@acme/masks", "main": "dist/index.js"})
    repo.write("packages/masks/dist/index.js", 'exports.MASK = "[redacted]";')
    repo.write("packages/masks/dist/index.d.ts", "export const MASK: string;")
    (repo.root / "node_modules/@acme").mkdir()
    (repo.root / "node_modules/@acme/masks").symlink_to("../../packages/masks")
    options = '"module": "nodenext", "lib": ["es5"], "types": [], "paths": {"~/*": ["./src/*"]},'
    for name, content in {
        "package.json": {"type": "module", "scripts": {"test": "vitest run"}},
        "tsconfig.json": f'{{ //\n"files": ["src/redact.ts"], "compilerOptions": {{{options}}}}}',
        "vitest.config.js": 'export default {resolve: {alias: {"~": __dirname + "/src"}}};',
        "src/same.ts": "export const same = <T,>(value: T): T => value;",
        "src/redact.ts": TYPED,
    }.items():
        repo.write(f"packages/log/{name}", content)

    said = repo.cli("init", "packages/log/src/redact.ts")
    assert line(said, "functions") == "Redactor.scrub"
    assert "wrote packages/log/src/redaction-corpus.test.ts" in said
    assert line(said, "tests").endswith(" passed")
    repo.commit()
    mistyped = TYPED.replace("): string {", "): number {")
    repo.write("packages/log/src/redact.ts", mistyped)
    output = repo.cli("eval", "--base", "main", folder="packages/log", code=3)
    assert "TS2322: Type 'string' is not assignable" in line(output, "crash")


def test_commonjs_with_jest_and_its_own_tests(repo):
    install(equip(repo, "node"), "jest")
    repo.write("package.json", {"scripts": {"test": "jest"}, "jest": {"transform": {}}})
    repo.write("lib/mask.json", '"[redacted]"')
    repo.write(
        "lib/redact.js", f'const MASK = require("./mask");\nmodule.exports = (text) => {RULE};'
    )
    repo.write("test/redact.spec.js", 'it("loads", () => { require("../lib/redact")("x") });')
    said = repo.cli("init", "lib/redact.js")
    assert line(said, "functions") == "default"
    assert "wrote test/redaction-corpus.spec.js: runs the corpus, and needs only jest" in said
    assert "no change may break: test/redact.spec.js" in said
    assert line(said, "tests").endswith(" passed")


@pytest.mark.parametrize(
    ("name", "advice"), [("redact.ts", "install Node.js 20"), ("redact.go", "install Go 1.18")]
)
def test_a_missing_toolchain_is_one_line(repo, name, advice):
    repo.write(name, "")
    (programs := repo.outside / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    repo.environment["PATH"] = f"{BIN}:{programs}"
    [said] = repo.cli("init", name, code=2).splitlines()
    assert advice in said


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("function a(t) {}\nfunction b(t) {}\nexport { a as scrub };", ["scrub"]),
        ("export const a = (t: string, n: number) => t;", ["a(text, n)"]),
        ("export default function (t) {}", ["default"]),
        ("const a = t => t;\nmodule.exports = { a, b(t) {}, c: 1 };", ["a", "b"]),
        ("exports.a = void 0;\nfunction a(t) {}\nexports.a = a;", ["a"]),
        ("class R { a(t) {} private b(t) {} }\nexport const r = new R();", ["r.a"]),
    ],
)
def test_what_a_file_offers(source, names):
    offers = language_of(Path("a.ts")).offers(source.encode())
    assert [offer.needs or offer.name for offer in offers] == names


@pytest.mark.parametrize(
    ("source", "impure"),
    [
        ("(t) => { const window = t.slice(9); return window }", []),
        ("(t) => t instanceof Date || Object.prototype.hasOwnProperty.call(t, 'a')", []),
        ("const { URL } = require('node:url'); module.exports = URL", []),
        ("(t) => { let n = 0; n++ }; let n = 0", []),
        ("(t) => t['constructor'].constructor", [".constructor"]),
        ("(t) => ({ process })", ["process"]),
        ("(t) => import('f' + 's')", ["import"]),
        ("(t) => require(t)", ["require"]),
        ("export * from './other'", ["import ./other"]),
        ("() => Math.random()", [".random"]),
    ],
)
def test_what_counts_as_impure(source, impure):
    assert list(language_of(Path("a.js")).impurities(source.encode())) == impure
