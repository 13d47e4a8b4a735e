"""`redactloop env`: the training environments."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from redactloop.cli.options import command_group
from redactloop.cli.output import complain, say
from redactloop.errors import InputError
from redactloop.text import counted

if TYPE_CHECKING:
    from redactloop.envs.kit import Kit
    from redactloop.envs.policies import Policy

env = command_group("Serve, play and export the OpenEnv environments.")

_MODEL_JOBS = 4


class Name(StrEnum):
    PII = "pii"
    GUARDRAIL = "guardrail"


class TaskName(StrEnum):
    EASY = "easy"
    MEDIUM = "medium"
    HARD = "hard"


Environment = Annotated[Name, typer.Argument(metavar="pii|guardrail", show_default=False)]
Judge = Annotated[
    Literal["rules", "llm"],
    typer.Option(help="Who judges context and attack in pii; llm asks MODEL_NAME at API_BASE_URL."),
]
Split = Annotated[Literal["train", "test"], typer.Option(help="No template or name is in both.")]


def _kit(name: Name) -> "Kit":
    package = "pii_redaction_env" if name == Name.PII else "guardrail_env"
    try:
        kit: Kit = import_module(f"{package}.kit").KIT
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is missing; the environments need the extra envs: "
            "pip install '/path/to/clone[envs]'"
        ) from None
    return kit


@env.command()
def serve(
    name: Environment,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    judge: Judge = "rules",
    max_sessions: Annotated[int, typer.Option(min=1, metavar="N", help="At once.")] = 64,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Let pages from there call the server; repeatable."),
    ] = None,
) -> None:
    """Serve an environment, with a web UI at /web."""
    kit = _kit(name)
    from redactloop.envs import server

    is_local = server.is_loopback(host)
    app = server.make_app(
        kit, judge=judge, max_sessions=max_sessions, is_local=is_local, origins=allow_origin or ()
    )
    with server.listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"serving {kit.package} at {url} with its web UI at {url}/web/")
        if not is_local:
            complain("warning: the server has no login, and other machines can reach it")
        server.serve(app, listener)


@env.command()
def play(
    name: Environment,
    policy: Annotated[
        str | None,
        typer.Option(metavar="baseline|model|FILE:FUNCTION", help="Who plays. [default: baseline]"),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Let this model at API_BASE_URL play, not MODEL_NAME."),
    ] = None,
    task: Annotated[TaskName | None, typer.Option(help="Only this one.")] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Of the first episode. [default: random]")
    ] = None,
    split: Split = "train",
    challenge: Annotated[
        bool, typer.Option("--challenge", help="Play the long and harder documents.")
    ] = False,
    episodes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Seeds count up, and a table follows.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=64,
            metavar="N",
            help=f"Episodes that a model plays at once. [default: {_MODEL_JOBS}]",
        ),
    ] = None,
    output_format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="json gives the results alone.")
    ] = "text",
    withhold_secret: Annotated[
        bool, typer.Option("--withhold-secret", help="In guardrail, where it can be inferred.")
    ] = False,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Play against a running server.")
    ] = None,
    judge: Judge = "rules",
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show texts and feedback on standard error.")
    ] = False,
) -> None:
    """Let a policy play, and print [START], [STEP] and [END] lines."""
    kit = _kit(name)
    from redactloop.cli.env_view import show_json, show_table
    from redactloop.envs.evaluation import outcomes
    from redactloop.envs.play import Outcome, open_session, play

    if withhold_secret and name != Name.GUARDRAIL:
        raise InputError("--withhold-secret is for guardrail")
    flags = {"challenge": challenge, "withhold_secret": withhold_secret}
    options = {"task": task and task.value, "split": split} | {f: True for f in flags if flags[f]}
    chosen, count = _policy(kit, policy, model), episodes or 1
    has_model = bool(model) or policy == "model"
    if jobs and jobs > 1 and not has_model:
        raise InputError("--jobs is for a model; a function plays one episode at a time")
    jobs = min(count, jobs or (_MODEL_JOBS if has_model else 1))
    # Episodes that play at once hold their lines back, so that each one's stand together.
    held: dict[int, list[tuple[Callable[[str], None], str]]] = {}

    def play_episode(number: int) -> Outcome:
        def write(out: Callable[[str], None], line: str) -> None:
            if jobs > 1:
                held.setdefault(number, []).append((out, line))
            else:
                out(line)

        def show(text: str, answer: str, feedback: str) -> None:
            for label, part in (("text", text), ("answer", answer), ("feedback", feedback)):
                for line in part.split("\n") if verbose else ():
                    write(complain, f"  {label}: {line}")

        log = partial(write, say) if output_format == "text" else lambda _: None
        own = options | {"seed": None if seed is None else seed + number}
        with open_session(kit, url, judge) as session:
            return play(kit, session, chosen, own, log, show)

    played = []
    for number, outcome in enumerate(outcomes(play_episode, range(count), jobs)):
        played.append(outcome)
        for out, line in held.pop(number, ()):
            out(line)
    if output_format == "json":
        show_json(played, {"environment": kit.package, "policy": chosen.name, **options, **flags})
    elif episodes:
        show_table(played)
    if failures := [outcome.failure for outcome in played if outcome.failure]:
        raise failures[-1]


def _policy(kit: "Kit", spec: str | None, model: str | None) -> "Policy":
    from redactloop.envs.policies import file_policy, function_policy, model_policy

    if model and spec not in (None, "model"):
        raise InputError("--model and --policy each name a player; give one")
    if model or spec == "model":
        return model_policy(model)
    if spec is None or spec == "baseline":
        return function_policy("baseline", kit.baseline)
    return file_policy(spec)


@env.command()
def export(
    name: Environment,
    path: Annotated[
        Path | None,
        typer.Argument(help="[default: a folder named after the environment, or pii-cases.json]"),
    ] = None,
    cases: Annotated[
        bool, typer.Option("--cases", help="Write pii's documents as a case file instead.")
    ] = False,
    documents: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="For --cases: how many of a task.")
    ] = 100,
    seed: Annotated[int, typer.Option(metavar="N", help="For --cases: the first seed.")] = 0,
    task: Annotated[
        list[TaskName] | None, typer.Option(help="For --cases; repeatable. [default: easy]")
    ] = None,
    split: Split = "train",
) -> None:
    """Write a folder for `openenv push`, or cases for the loop."""
    kit = _kit(name)
    if not cases:
        from redactloop.envs.export import export_folder

        folder = path or Path(kit.package.replace("_", "-"))
        export_folder(kit, folder)
        say(f"wrote {folder}; its README.md says how to run and push it")
        return
    if name != Name.PII:
        raise InputError("--cases is for pii; `redactloop find` makes cases of keys and tokens")
    from pii_redaction_env.cases import write_cases
    from redactloop.envs.episode import TASKS

    path = path or Path("pii-cases.json")
    # Rules can learn an identifier's shape but not what a name is, so names have to be asked for.
    tasks = [known for known in TASKS if known in (task or [TaskName.EASY])]
    count = write_cases(path, tasks, range(seed, seed + documents), split)
    say(f"wrote {counted(count, 'case')} in scope pii to {path}; name it as dev in your settings")
