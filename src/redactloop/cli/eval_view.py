"""Shows an evaluation. It ends in plain lines that grep finds."""

from redactloop.cases.model import as_text
from redactloop.cli.output import figure, say
from redactloop.judge.checkout import Report
from redactloop.text import clip, counted, listing, quoted


def show_report(report: Report) -> None:
    settings, suite, score = report.project.settings, report.suite, report.score
    for pair in score.failures if score else ():
        say(f"FAIL {pair.name}: {'; '.join(pair.problems())}")
        say(f"     output {quoted(as_text(pair.output), 1000)}")
    for case in suite.out_of_scope:
        say(f"SKIP {case.id}: out of scope ({case.scope}), not scored")

    say(f"target: {settings.target} ({listing(settings.functions)})")
    say(f"base: {report.base[:12] if report.base else 'none, so the files as they stand'}")
    say(f"isolation: {report.isolation}")
    unscored = f", {len(suite.out_of_scope)} out of scope" if suite.out_of_scope else ""
    pairs = counted(len(suite.scored) * len(settings.functions), "pair")
    say(f"cases: {len(suite.scored)} scored ({pairs}){unscored}")
    if report.error:
        say(f"{report.error.status}: {clip(str(report.error), 1000)}")
        say("metric: inf")
        return
    assert score

    say(f"tests: {f'{report.passed_tests} passed' if report.passed_tests else 'none'}")
    slow = "could not be timed" if report.slow_inputs is None else ", ".join(report.slow_inputs)
    say(f"slow: {slow or 'none'}")
    say(f"utility: {score.utility:.4f}")
    if verdict := report.verdict:
        say(f"verdict: {verdict.status}, {verdict.reason}")
    if report.gate_wear:
        say(f"gate use: {report.gate_wear.describe()}")
    if report.gate_error:
        say(f"{report.gate_error.status}: {report.gate_error}")
    say(f"metric: {score.metric}")
    if report.gate_error or report.gate_metric is not None:
        say(f"gate_metric: {figure(report.gate_metric)}")
