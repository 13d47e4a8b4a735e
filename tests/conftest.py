import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture
def repo(tmp_path):
    """An empty git repo; `repo.set_up()` commits a project into it."""
    from harness import UserRepo

    return UserRepo(tmp_path)
