"""Which files a child process may touch, as the allow-list that Landlock needs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from redactloop.sandbox import kernel

Rule = tuple[str, int]

SYSTEM_FILES = tuple(
    Path(name)
    for name in (
        *("/usr", "/lib", "/lib64", "/bin", "/sbin", "/nix/store", "/home/linuxbrew/.linuxbrew"),
        *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/os-release"),
        *("/etc/mime.types", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust"),
        *("/dev/urandom", "/dev/random", "/dev/zero", "/sys/devices/system/cpu"),
    )
)


@dataclass(frozen=True)
class Access:
    reads: tuple[Path, ...]
    writes: tuple[Path, ...]
    hidden: tuple[Path, ...]  # cut out of any folder above that is listed

    def rules(self) -> list[Rule]:
        hidden = {path.resolve() for path in self.hidden if os.path.lexists(path)}
        rules = [(os.devnull, kernel.WRITE)]
        for paths, rights in ((self.reads, kernel.READ), (self.writes, kernel.WRITE)):
            for path in dict.fromkeys(path.resolve() for path in paths):
                rules += _around(path, rights, hidden)
        return rules


def _around(path: Path, rights: int, hidden: Iterable[Path]) -> Iterator[Rule]:
    """Landlock cannot deny, so allow everything beside the way down to each hidden path."""
    below = [secret for secret in hidden if secret.is_relative_to(path)]
    if not below:
        yield str(path), rights
    elif path not in below:
        yield str(path), kernel.LIST_FOLDER
        ways_down: dict[str, list[Path]] = {}
        for secret in below:
            ways_down.setdefault(secret.parts[len(path.parts)], []).append(secret)
        try:
            names = os.listdir(path)  # noqa: PTH208  (a Path for each of thousands is slow)
        except PermissionError:
            names = list(ways_down)
        for name in names:
            if name in ways_down:
                yield from _around(path / name, rights, ways_down[name])
            else:
                yield f"{path}/{name}", rights


def files_are_confined(wanted: bool) -> bool:
    return wanted and kernel.landlock_version() > 0


def can_confine() -> bool:
    return kernel.landlock_version() > 0 and kernel.has_seccomp()


def describe_isolation(wanted: bool) -> str:
    layers = ["child process", "empty environment", "time and output limits"]
    if os.uname().sysname == "Linux":
        layers.append("memory limit")
    missing = []
    for present, mechanism, what in (
        (files_are_confined(wanted), f"Landlock {kernel.landlock_version()}", "files"),
        (wanted and kernel.has_seccomp(), "seccomp", "network"),
    ):
        if present:
            layers.append(f"{mechanism} ({what})")
        else:
            missing.append(what)
    is_old = kernel.landlock_version() < kernel.TRUNCATION_VERSION
    if files_are_confined(wanted) and is_old and not kernel.has_seccomp():
        missing.append("emptying files")
    return ", ".join(layers) + (f"; NOT confined: {', '.join(missing)}" if missing else "")
