"""An evaluation as JSON or JUnit XML. Neither has more of a gate than counts."""

import json
from dataclasses import asdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from redactloop.cases.model import as_text
from redactloop.judge.scoring import by_family
from redactloop.review.checkout import Report
from redactloop.text import printable, quoted


def show_json(report: Report, max_metric: int | None) -> None:
    settings, score, verdict = report.project.settings, report.score, report.verdict
    error, slow = report.any_error, report.slow_inputs
    document = {
        "format": 1,
        "status": error.status if error else "above-limit" if report.exceeds(max_metric) else "ok",
        "error": error and str(error),
        "metric": report.metric,
        "max_metric": max_metric,
        "gate_metric": report.gate_metric,
        "gate_use": report.gate_wear and asdict(report.gate_wear),
        "target": settings.target,
        "functions": settings.functions,
        "base": report.base,
        "isolation": report.isolation,
        "cases": len(report.case_set.scored),
        "out_of_scope": [case.id for case in report.case_set.out_of_scope],
        "tests_passed": report.passed_tests,
        "utility": score and round(score.utility, 4),
        "slow_inputs": None if slow is None else [slow_input.name for slow_input in slow],
        "verdict": verdict
        and {
            "status": verdict.status,
            "reason": verdict.reason,
            "refusal": verdict.refusal and asdict(verdict.refusal),
        },
        "families": {name: asdict(t) for name, t in by_family(score).items()} if score else {},
        "failures": [
            {
                "case": pair.case.id,
                "function": pair.function,
                "family": pair.case.family,
                "problems": pair.problems(),
                "output": None if pair.output is None else as_text(pair.output),
            }
            for pair in (score.failures if score else ())
        ],
    }
    print(json.dumps(document, indent=2))


def show_junit(report: Report, max_metric: int | None) -> None:
    """A test for each pair, and one for the metric, which fails when the command does."""
    suite = Element("testsuite", name="redactloop")
    properties = SubElement(suite, "properties")
    for name, value in (("metric", report.metric), ("gate_metric", report.gate_metric)):
        if value is not None:
            SubElement(properties, "property", name=name, value=str(value))

    def add(
        family: str | None, name: str, kind: str = "", message: str = "", text: str = ""
    ) -> None:
        group = ".".join(filter(None, ["redactloop", family]))
        test = SubElement(suite, "testcase", classname=printable(group), name=printable(name))
        if kind:
            SubElement(test, kind, message=printable(message)).text = printable(text)

    if error := report.any_error:
        add(None, "metric", "error", f"{error.status}: {error}")
    elif report.exceeds(max_metric):
        add(None, "metric", "failure", f"the metric is {report.metric}, above {max_metric}")
    else:
        add(None, "metric")
    for pair in report.score.pairs if report.score else ():
        if pair.passed:
            add(pair.case.family, pair.name)
        else:
            output = f"output {quoted(as_text(pair.output), 1000)}"
            add(pair.case.family, pair.name, "failure", "; ".join(pair.problems()), output)
    for case in report.case_set.out_of_scope:
        add(case.family, case.id, "skipped", f"out of scope ({case.scope})")

    for key, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(key, str(len(suite.findall(f"testcase/{kind}"))))
    suite.set("tests", str(len(suite.findall("testcase"))))
    (root := Element("testsuites")).append(suite)
    indent(root)
    print(tostring(root, encoding="us-ascii", xml_declaration=True).decode())
