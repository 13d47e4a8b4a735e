"""Plays an episode, and gives its log line by line."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from openenv.core.client_types import StepResult
from websockets.exceptions import WebSocketException

from redactloop.envs.chat import TIMEOUT
from redactloop.envs.episode import Answer, Prompt
from redactloop.envs.kit import Kit
from redactloop.envs.policies import Policy
from redactloop.envs.tally import Tally
from redactloop.errors import InputError, RedactloopError
from redactloop.schema import is_url
from redactloop.text import one_line

SUCCESS = 0.5  # the least score that counts as one


@dataclass(frozen=True)
class Session:
    reset: Callable[..., Prompt]
    step: Callable[[Answer], Prompt]


@dataclass(frozen=True)
class Outcome:
    seed: int | None
    score: float
    rewards: list[float]  # of each step
    tasks: list[tuple[float, Tally]]  # the reward and the counts of each that was finished
    failure: RedactloopError | None  # of the policy or the judge


@contextmanager
def open_session(kit: Kit, url: str | None, judge: str) -> Iterator[Session]:
    """With a running server, or else in this process."""
    if url is None:
        environment = kit.sessions(judge)()
        yield Session(environment.reset, environment.step)
        return
    if judge != "rules":
        raise InputError("a running server has its own judge; choose it where you serve")
    if not is_url(url, "http", "https", "ws", "wss"):
        raise InputError("--url must be a URL such as http://localhost:8000")

    def call(method: Callable[..., StepResult[Prompt]], *action: Answer, **options: Any) -> Prompt:
        try:
            return method(*action, **options).observation
        except (OSError, RuntimeError, WebSocketException) as error:
            raise RedactloopError(str(error) or "the server did not answer in time") from None
        except ValueError:
            raise RedactloopError(f"the server does not serve {kit.package}") from None

    # The server's own judge may be a model, which is asked twice and has two tries each time.
    client = kit.client(url.rstrip("/").removesuffix("/web"), message_timeout_s=5 * TIMEOUT).sync()
    try:
        yield Session(partial(call, client.reset), partial(call, client.step))
    finally:
        client.close()


def play(
    kit: Kit,
    session: Session,
    policy: Policy,
    options: Mapping[str, Any],
    log: Callable[[str], None],
    watch: Callable[[str, str, str], None] = lambda text, answer, feedback: None,
) -> Outcome:
    observation = session.reset(**options)
    model = "_".join(one_line(policy.name).split())
    log(f"[START] task={options.get('task') or 'all'} env={kit.package} model={model}")
    rewards: list[float] = []
    tasks: list[tuple[float, Tally]] = []
    failure = None
    while not observation.done and not failure:
        action, reward, text = "none", 0.0, observation.text
        try:
            answer = policy.answer(observation)
            action = f"redact({len(answer)}_chars)"  # the text itself could pass for log fields
            observation = session.step(kit.action(redacted_text=answer))
            reward = float(observation.reward or 0)
            if observation.tally and observation.text != text:  # else it is tried again
                tasks.append((reward, observation.tally))
            watch(text, answer, observation.feedback)
        except RedactloopError as error:
            failure = error
        rewards.append(reward)
        log(
            f"[STEP] step={len(rewards)} action={action} reward={reward:.2f} "
            f"done={_flag(observation.done)} error={one_line(str(failure or 'null'))}"
        )
    score = 0.0 if failure else observation.score
    log(
        f"[END] success={_flag(score >= SUCCESS)} steps={len(rewards)} score={score:.2f} "
        f"rewards={','.join(f'{reward:.2f}' for reward in rewards)}"
    )
    return Outcome(options.get("seed"), score, rewards, tasks, failure)


def _flag(value: bool) -> str:
    return str(value).lower()
