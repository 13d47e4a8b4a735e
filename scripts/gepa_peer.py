"""Runs scripted edits through GEPA, the peer of scripts/bench_loop.py. No model is called.

It gets its quickest set-up that isolates: one subprocess for all cases, and cached scores.
"""

import time
from collections.abc import Sequence

from gepa.optimize_anything import (
    EngineConfig,
    GEPAConfig,
    ReflectionConfig,
    TrackingConfig,
    optimize_anything,
)
from gepa.utils import code_execution

from redactloop.cases.model import Case

_DRIVER = """

def outputs_of(texts):
    return [(once := f(text), f(once)) for text in texts for f in (scrub_text, redact)]
"""


def run_gepa(source: str, edits: Sequence[str], cases: Sequence[Case]) -> list[tuple[str, float]]:
    """The verdict and the seconds of each iteration."""
    code_execution.set_use_cloudpickle(False)
    proposals: list[str] = []
    starts: list[float] = []

    def propose(candidate: dict[str, str], *_: object, **__: object) -> dict[str, str]:
        starts.append(time.perf_counter())
        proposals.append(candidate["code"] + edits[len(proposals)])
        return {"code": proposals[-1]}

    def evaluate(candidate: dict[str, str]) -> float:
        result = code_execution.execute_code(
            candidate["code"] + _DRIVER,
            mode=code_execution.ExecutionMode.SUBPROCESS,
            entry_point="outputs_of",
            entry_point_args=([case.input for case in cases],),
            capture_variables=["__return__"],
        )
        if not result.success:
            return 0.0
        outputs = result.variables["__return__"]
        return sum(_passes(cases[i // 2], *both) for i, both in enumerate(outputs)) / len(outputs)

    engine = EngineConfig(
        max_candidate_proposals=len(edits),
        candidate_selection_strategy="current_best",
        cache_evaluation=True,
        use_cloudpickle=False,
    )
    reflection = ReflectionConfig(reflection_lm=None, custom_candidate_proposer=propose)
    config = GEPAConfig(
        engine=engine, reflection=reflection, tracking=TrackingConfig(logger=_Silent())
    )
    result = optimize_anything({"code": source}, evaluator=evaluate, config=config)
    ends = [*starts[1:], time.perf_counter()]
    kept = {candidate["code"] for candidate in result.candidates}
    return [
        ("keep" if proposal in kept else "discard", end - start)
        for proposal, start, end in zip(proposals, starts, ends, strict=True)
    ]


def _passes(case: Case, output: str, second_output: str) -> bool:
    """The metric as its definition reads, which is what a user of GEPA would write."""
    leaks = any(secret in output for secret in case.must_not_contain)
    return not leaks and all(s in output for s in case.must_contain) and output == second_output


class _Silent:
    def log(self, message: str) -> None:
        """The table is the output."""
