import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture
def repo(tmp_path):
    """An empty git repo; `repo.set_up()` commits a project into it."""
    from harness import UserRepo

    return UserRepo(tmp_path)


@pytest.fixture
def server(repo):
    """A scripted model. The repo's cleared environment gets its address and a dummy key."""
    from model_server import ModelServer

    repo.imported = ("anthropic",)
    with ModelServer() as server:
        repo.environment |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": server.key}
        yield server
