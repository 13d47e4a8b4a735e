"""`logs.install()` with the libraries that read records, each in a program of its own."""

import http.client
import json
import socket
import subprocess
import sys

import pytest

PASSWORD, LITERAL, LOCAL = "Thorn64Saucer", "Reed19Canoe", "Moss27Lantern"
# The secrets stand in a message, a note, a group, a source line, a variable and an attribute.
FAILING = f"""
import sys
class Client:
    def __init__(self):
        self.password = sys.argv[2]
def dial(*args):
    raise OSError(f"dial postgres://ana:{{sys.argv[1]}}@db.example/shop")
def connect(password, attempt):
    dial(password, "redis://:{LITERAL}@cache.example")
def fail():
    try:
        connect(sys.argv[2], 1234)
    except OSError as error:
        error.add_note("api_key=" + sys.argv[1])
        error.__context__ = ExceptionGroup("earlier", [KeyError("token=" + sys.argv[1])])
        raise RuntimeError("no database") from error
def fail_quietly(password):
    raise ValueError("plain words")
"""
START = """
import logging, sys
import redactloop.logs
redactloop.logs.install()
from failing import Client, fail, fail_quietly
def report(log):
    for call in (fail, lambda: fail_quietly(sys.argv[2])):
        try:
            call()
        except Exception:
            log.exception("failed")
"""


def assert_no_secret(text):
    assert not [secret for secret in (PASSWORD, LITERAL, LOCAL) if secret in text], text
    assert "Logging error" not in text, text


@pytest.fixture
def run(tmp_path):
    def run_program(program):
        (tmp_path / "failing.py").write_text(FAILING)
        (tmp_path / "main.py").write_text(program)
        command = [sys.executable, "main.py", PASSWORD, LOCAL]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stderr
        assert_no_secret(done.stdout + done.stderr)
        return done.stdout + done.stderr

    return run_program


def assert_whole_traceback(text):
    for part in ("ana:[redacted]@db.example", "no database", "OSError", "connect", "plain words"):
        assert part in text, text


def test_structlog_by_itself_and_through_logging(run):
    output = run(
        START
        + """
import structlog
from structlog import processors, stdlib
def show():
    structlog.contextvars.bind_contextvars(api_key=sys.argv[1])
    report(log := structlog.get_logger())
    log.info("in", password=sys.argv[1], user="ana")
    log.info("password=%s", sys.argv[1])
    print("=====", flush=True)
show()
merge = structlog.contextvars.merge_contextvars
structlog.configure([merge, processors.dict_tracebacks, processors.JSONRenderer()])
show()
structlog.configure(
    [merge, stdlib.ProcessorFormatter.wrap_for_formatter],
    logger_factory=stdlib.LoggerFactory(),
    wrapper_class=stdlib.BoundLogger,
)
logging.basicConfig(level="INFO", stream=sys.stdout)
for last in (
    [structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)],
    [processors.format_exc_info, processors.JSONRenderer()],
):
    first = [stdlib.ProcessorFormatter.remove_processors_meta]
    formatter = stdlib.ProcessorFormatter(processors=first + last, foreign_pre_chain=[merge])
    logging.root.handlers[0].setFormatter(formatter)
    show()
report(logging)
"""
    )
    parts = output.split("=====")
    assert len(parts) == 5
    for part in parts:
        assert_whole_traceback(part)


def test_loguru_with_its_variables_and_as_the_sink_of_logging(run):
    output = run(
        START
        + """
from loguru import logger
class Intercept(logging.Handler):
    def emit(self, record):
        logger.opt(exception=record.exc_info).log(record.levelname, record.getMessage())
logger.remove()
logger.add(sys.stdout, colorize=True)
report(logger)
client, retries = Client(), 4321
try:
    len(client.password) / (retries - 4321)
except ZeroDivisionError:
    logger.exception("divided")
print("=====", flush=True)
logger.remove()
logger.add(sys.stdout, serialize=True, enqueue=True)
logger.bind(api_key=sys.argv[1]).info("password={} for {user}", sys.argv[1], user="ana")
logging.basicConfig(handlers=[Intercept()])
report(logging)
logger.complete()
"""
    )
    coloured, serialized = output.split("=====\n")
    assert_whole_traceback(coloured)
    assert_whole_traceback(serialized)
    assert "4321" in coloured.partition("divided")[2]
    record = json.loads(serialized.splitlines()[0])["record"]
    assert record["message"] == "password=[redacted] for ana"
    assert record["extra"] == {"api_key": "[redacted]", "user": "ana"}


def test_sentry_and_ecs_get_the_exception_with_its_frames(run):
    output = run(
        START
        + """
import ecs_logging, json, sentry_sdk
from sentry_sdk.integrations.logging import LoggingIntegration
class Printing(sentry_sdk.Transport):
    def capture_envelope(self, envelope):
        if event := envelope.get_event():
            print(json.dumps(event))
sentry_sdk.init(
    "http://public@127.0.0.1:9/1",
    transport=Printing,
    default_integrations=False,
    auto_enabling_integrations=False,
    integrations=[LoggingIntegration(event_level=logging.ERROR)],
    data_collection={"stack_frame_variables": True},
)
logging.basicConfig(stream=sys.stdout)
logging.root.handlers[0].setFormatter(ecs_logging.StdlibFormatter())
report(logging)
logging.error("password=%s", sys.argv[1], stack_info=True)
"""
    )
    ecs, event, _, quiet, _, stack = map(json.loads, output.splitlines())
    assert ecs["error"]["type"] == "RuntimeError" and "in fail" in ecs["error"]["stack_trace"]
    errors = {error["type"]: error for error in event["exception"]["values"]}
    assert errors["OSError"]["value"].startswith("dial postgres://ana:[redacted]@db.example/shop")
    assert errors.keys() == {"OSError", "KeyError", "ExceptionGroup", "RuntimeError"}
    _, frame, _ = errors["OSError"]["stacktrace"]["frames"]
    assert (frame["module"], frame["function"], frame["lineno"]) == ("failing", "connect", 9)
    assert frame["context_line"].strip() == 'dial(password, "redis://:[redacted]@cache.example")'
    assert frame["vars"]["attempt"] == "1234"
    assert quiet["exception"]["values"][0]["value"] == "plain words"
    assert stack["logentry"]["message"] == "password=%s"
    assert stack["threads"]["values"][0]["stacktrace"]["frames"]


def test_workers_inherit_the_redactor_however_they_start(run):
    output = run(
        """
import logging, multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
def work(method):
    logging.warning("%s saw lilac fern password=%s", method, sys.argv[1])
    if method == "spawn":
        multiprocessing.get_context(method).Process(target=work, args=["grandchild"]).start()
if __name__ == "__main__":
    import redactloop.logs, redactloop.redact
    redactloop.logs.install(redactloop.redact.Redactor(values=["lilac fern"]))
    for method in ("fork", "forkserver", "spawn"):
        with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
            pool.submit(work, method).result()
"""
    )
    assert output.splitlines() == [
        f"WARNING:root:{method} saw [redacted] password=[redacted]"
        for method in ("fork", "forkserver", "spawn", "grandchild")
    ]


APPLICATIONS = """
import redactloop.logs
redactloop.logs.install()
def wsgi(environ, start):
    start("200 OK", [])
    return [b"ok"]
async def asgi(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": b"ok"})
"""
GUNICORN_FORMAT = '%(h)s "%(r)s" %(s)s %({X-Absent}i)s %({Authorization}i)s %({X-Trace}i)s'


@pytest.mark.parametrize(
    ("server", "tail"),
    [
        (
            ["gunicorn", "app:wsgi", "--access-logfile=-", "--access-logformat", GUNICORN_FORMAT],
            "200 - Bearer [redacted] t-1",
        ),
        (["uvicorn", "app:asgi", "--lifespan=off"], "200 OK"),
    ],
    ids=["gunicorn", "uvicorn"],
)
def test_access_lines_stay_whole(tmp_path, server, tail):
    (tmp_path / "app.py").write_text(APPLICATIONS)
    paths = {
        "/plain": "/plain",
        f"/a?token={PASSWORD}&b=100%25": "/a?token=[redacted]&b=100%25",
        "/a?token=": "/a?token=",
        "/a?password=": "/a?password=",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        number = listener.fileno()
        place = f"--bind=fd://{number}" if server[0] == "gunicorn" else f"--fd={number}"
        with subprocess.Popen(
            [sys.executable, "-m", *server, place],
            cwd=tmp_path,
            env={"HOME": str(tmp_path)},
            pass_fds=[number],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                for path in paths:
                    client = http.client.HTTPConnection(*listener.getsockname(), timeout=60)
                    headers = {"Authorization": f"Bearer {LOCAL}", "X-Trace": "t-1"}
                    client.request("GET", path, headers=headers)
                    assert client.getresponse().read() == b"ok"
                    client.close()
            finally:
                process.terminate()
            output = process.communicate()[0]
    assert_no_secret(output)
    lines = [line.partition('"')[2] for line in output.splitlines() if '"GET' in line]
    assert lines == [f'GET {path} HTTP/1.1" {tail}' for path in paths.values()]
