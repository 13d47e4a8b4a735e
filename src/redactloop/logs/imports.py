"""Waits for the program to import a library, so that one that it does not use costs nothing."""

import sys
import warnings
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(hooks: dict[str, Callable[[], None]]) -> None:
    """Runs each hook once: now, or as soon as the package of its name is imported."""
    watcher = _Watcher(hooks)
    sys.meta_path.insert(0, watcher)
    for name in hooks.keys() & sys.modules.keys():
        watcher.run(name)


class _Watcher:
    def __init__(self, hooks: dict[str, Callable[[], None]]) -> None:
        self._waiting = dict(hooks)

    def run(self, name: str) -> None:
        try:
            if hook := self._waiting.pop(name, None):
                hook()
        except (AttributeError, ImportError) as error:
            message = f"redactloop.logs does not fully cover this version of {name}: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        # Another import hook may ask every finder in turn, so this one only asks those behind it.
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(
            filter(None, (finder.find_spec(name, path, target) for finder in finders)), None
        )
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_hook(module: ModuleType) -> None:
                execute(module)
                self.run(module.__name__)

            spec.loader.exec_module = execute_and_hook  # type: ignore[method-assign]
        return spec
