"""Shows an evaluation. It ends in plain lines that grep finds."""

import os
import shlex
from dataclasses import astuple
from pathlib import Path

from redactloop.cases.model import as_text
from redactloop.cli.output import figure, say
from redactloop.judge.scoring import Score, by_family
from redactloop.matching.pairs import Pair
from redactloop.review.checkout import Report
from redactloop.text import clip, counted, listing, quoted

_EXAMPLES, _COUNTEREXAMPLES = 3, 50


def show_report(report: Report, max_metric: int | None) -> None:
    case_set = report.case_set
    for pair in report.score.failures if report.score else ():
        _show_failure(pair)
    for case in case_set.out_of_scope:
        say(f"SKIP {case.id}: out of scope ({case.scope}), not scored")

    _show_subject(report)
    say(f"base: {report.base[:12] if report.base else 'none, so the files as they stand'}")
    unscored = f", {len(case_set.out_of_scope)} out of scope" if case_set.out_of_scope else ""
    pairs = counted(len(case_set.scored) * len(report.project.settings.functions), "pair")
    say(f"cases: {len(case_set.scored)} scored ({pairs}){unscored}")
    show_result(report, max_metric)


def show_card(
    report: Report,
    bundled: Score,
    max_metric: int | None,
    file: Path | None,
    options: list[str],
    scopes: list[str],
) -> None:
    if score := report.score:
        _show_families(score)
    _show_subject(report)
    say(f"cases: {len(report.case_set.scored)} bundled, model-labelled, shaped after bug reports")
    if score:
        say("secrets hidden: {}\nharmless text kept: {}".format(*_counts(score)), keep="\n")
        ours = "hides {} and keeps {}".format(*_counts(bundled))
        say(f"bundled redactor: {ours}, though it was tuned on these cases")
        say("to take that one instead: redactloop vendor PATH")
        functions = () if report.project.settings.filter else report.project.settings.functions
        named = [word for name in functions for word in ("--function", name)] + options
        named += [word for scope in scopes for word in ("--scope", scope)]
        if not scopes:
            say("personal data: not graded here; add --scope pii")
        say(f"to close the gaps: {shlex.join(['redactloop', 'init', str(file or 'FILE'), *named])}")
    show_result(report, max_metric, with_tests=False)


def _counts(score: Score) -> tuple[str, str]:
    """Of the cases with a secret, those hidden, and of the others, those kept."""
    cases = {pair.case for pair in score.pairs}
    secret = {case for case in cases if case.must_not_contain}
    shown = {pair.case for pair in score.failures if pair.leaks or pair.trouble}
    harmed = {pair.case for pair in score.failures if pair.destroyed or pair.trouble}
    harmless = cases - secret
    return f"{len(secret - shown)} of {len(secret)}", f"{len(harmless - harmed)} of {len(harmless)}"


def show_result(report: Report, max_metric: int | None = None, with_tests: bool = True) -> None:
    if report.error:
        _show_verdict(report)
        say(f"{report.error.status}: {clip(str(report.error), 1000)}")
        say("metric: inf")
        return
    assert report.score

    if with_tests:
        say(f"tests: {f'{report.passed_tests} passed' if report.passed_tests else 'none'}")
    slow = ", ".join(slow_input.name for slow_input in report.slow_inputs or ()) or "none"
    say(f"slow: {'could not be timed' if report.slow_inputs is None else slow}")
    say(f"utility: {report.score.utility:.4f}")
    _show_verdict(report)
    if report.gate_wear:
        say(f"gate use: {report.gate_wear.describe()}")
    if report.gate_error:
        say(f"{report.gate_error.status}: {report.gate_error}")
    if max_metric is not None:
        say(f"limit: {max_metric}, {'exceeded' if report.exceeds(max_metric) else 'held'}")
    say(f"metric: {report.score.metric}")
    if report.gate_error or report.gate_metric is not None:
        say(f"gate_metric: {figure(report.gate_metric)}")


def _show_verdict(report: Report) -> None:
    if verdict := report.verdict:
        examples = verdict.refusal.counterexamples[1:] if verdict.refusal else ()
        for example in examples[:_COUNTEREXAMPLES]:
            say(f"ALSO {example}")
        say(f"verdict: {verdict.status}, {verdict.reason}")


def _show_subject(report: Report) -> None:
    settings = report.project.settings
    if settings.target == os.devnull:
        say(f"target: {settings.filter}")
    else:
        called = settings.filter or listing(settings.functions) or "no function found"
        say(f"target: {settings.target} ({called})")
    say(": ".join(report.toolchain))
    say(f"isolation: {report.isolation}")


def _show_failure(pair: Pair) -> None:
    say(f"FAIL {pair.name}: {'; '.join(pair.problems())}")
    say(f"     output {quoted(as_text(pair.output), 1000)}")


def _show_families(score: Score) -> None:
    families = by_family(score)
    width, columns = max(map(len, families)), ("cases", "passed", "leaked", "over-masked", "other")
    say("  ".join(["family".ljust(width), *columns]))
    for family, tally in families.items():
        counts = zip((tally.cases, *astuple(tally)), columns, strict=True)
        say("  ".join([family.ljust(width), *(str(n or ".").rjust(len(c)) for n, c in counts)]))
    first = {pair.case.family: pair for pair in reversed(score.failures)}
    say()
    if examples := [first[family] for family in families if family in first][:_EXAMPLES]:
        for pair in examples:
            _show_failure(pair)
        say(f"{score.metric - len(examples)} more failures: --format json has them all")
        say()
