"""Linux's unprivileged confinement: Landlock for files, seccomp for what Landlock leaves open.

It calls the kernel through ctypes because it starts once for every child process, and a
wrapper library would add to that start-up.
"""

import ctypes
import errno
import os
import stat
import struct
import sys

READ_FILE = 1 << 0 | 1 << 2  # execute, read
LIST_FOLDER = 1 << 3
READ = READ_FILE | LIST_FOLDER
WRITE = 0xFFFF & ~(1 << 6 | 1 << 11)  # everything but making device files

TRUNCATION_VERSION = 3  # of Landlock, from Linux 6.2: the first that can deny truncating a file

_FILE_RIGHTS = READ_FILE | 1 << 1 | 1 << 14 | 1 << 15  # and write, truncate, ioctl
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_PDEATHSIG, _GET_SECCOMP, _SET_SECCOMP, _SET_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 21, 22, 36, 38

# Machine -> (audit architecture, column in the tables below).
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_REFUSED = {
    "socket": (41, 198),
    "connect": (42, 203),
    "io_uring_setup": (425, 425),
    "truncate": (76, 45),
    "keyctl": (250, 219),
    "add_key": (248, 217),
    "shmget": (29, 194),
    "msgget": (68, 186),
}
# These report success and do nothing, so that shutil.copy still works in a project's tests.
_IGNORED = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
}
_FORKS = {"fork": (57, None), "vfork": (58, None)}
_CLONE, _CLONE3, _SOCKETPAIR = (56, 220), 435, (53, 199)
# open, openat and open_by_handle_at, each with the offset of its flags in a filter's data.
_OPENS = {(2, None): 24, (257, 56): 32, (304, 265): 32}
_OPENAT2 = 437

# A filter's instruction is (operation, lines to skip if true, lines to skip if false, operand).
_Instruction = tuple[int, int, int, int]
_LOAD, _MASK, _EQUALS, _AT_LEAST, _HAS_BIT, _ANSWER = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
_ERROR = 0x00050000
_ALLOW, _REFUSE = (_ANSWER, 0, 0, 0x7FFF0000), (_ANSWER, 0, 0, _ERROR | errno.EPERM)

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    widened = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_version() -> int:
    """0 where there is no Landlock."""
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def has_seccomp() -> bool:
    if sys.platform != "linux" or os.uname().machine not in _MACHINES or sys.maxsize < 2**32:
        return False
    try:
        _call("prctl", _GET_SECCOMP, 0, 0, 0, 0)
    except OSError:
        return False
    return True


def adopt_orphans() -> None:
    """Descendants that lose their parent become this process's children, so it can kill them."""
    _call("prctl", _SET_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    _call("prctl", _SET_PDEATHSIG, 9, 0, 0, 0)


def drop_privileges() -> None:
    """Root keeps only its right to ignore file modes, which Landlock overrules anyway."""
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = struct.pack("Ii", 0x20080522, 0)
    held = ctypes.create_string_buffer(24)
    _call("capget", header, ctypes.addressof(held))
    kept = struct.unpack("6I", held.raw)[1] & 1 << 1
    _call("capset", header, struct.pack("6I", kept, kept, 0, 0, 0, 0))


def restrict_files(rules: list[tuple[str, int]], network: bool) -> None:
    """Allows each (path, rights) and denies every other file, and signals to other processes."""
    version = landlock_version()
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    tcp = 0b11 if version >= 4 and not network else 0
    signals = 0b10 if version >= 6 else 0
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("3Q", handled, tcp, signals), 24, 0)
    for path, rights in rules:
        try:
            descriptor = os.open(path, getattr(os, "O_PATH") | os.O_NOFOLLOW)  # noqa: B009
        except OSError:  # absent, or out of this user's reach anyway
            continue
        mode = os.fstat(descriptor).st_mode
        rights &= handled if stat.S_ISDIR(mode) else handled & _FILE_RIGHTS
        if rights and not stat.S_ISLNK(mode):
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    if version < TRUNCATION_VERSION and has_seccomp():
        _restrict_truncation()


def _restrict_truncation() -> None:
    """Leaves only the ways to empty a file that open it for writing, which Landlock checks.

    creat and ftruncate are among those.
    """
    column = _MACHINES[os.uname().machine][1]
    # The flags of these two cannot be read. Programs fall back to openat.
    errors = dict.fromkeys((_OPENAT2, _REFUSED["io_uring_setup"][column]), errno.ENOSYS)
    program = _failing({**errors, _REFUSED["truncate"][column]: errno.EPERM})
    for numbers, flags in _OPENS.items():
        if (number := numbers[column]) is not None:
            program += [(_EQUALS, 0, 6, number), (_LOAD, 0, 0, flags)]
            # The access mode 3 opens a file for neither reading nor writing.
            program += [(_MASK, 0, 0, os.O_TRUNC | 3), (_EQUALS, 2, 0, os.O_TRUNC)]
            program += [(_EQUALS, 1, 0, os.O_TRUNC | 3), _ALLOW, _REFUSE]
    _install(program)


def restrict_calls(processes: bool) -> None:
    """No sockets, no changes to files' modes and, unless `processes`, no new processes."""
    column = _MACHINES[os.uname().machine][1]
    errors: dict[int | None, int] = {numbers[column]: errno.EPERM for numbers in _REFUSED.values()}
    errors |= {numbers[column]: 0 for numbers in _IGNORED.values()}
    if not processes:
        errors |= {numbers[column]: errno.EPERM for numbers in _FORKS.values()}
        errors[_CLONE3] = errno.ENOSYS  # its flags cannot be read; libc then uses clone

    program = _failing({number: error for number, error in errors.items() if number is not None})
    # asyncio needs a pair of stream sockets (1), and Rust one of sequenced packets (5), to start a
    # program. A datagram pair could send to any path.
    program += [(_EQUALS, 0, 5, _SOCKETPAIR[column]), (_LOAD, 0, 0, 24), (_MASK, 0, 0, 0xB)]
    program += [(_EQUALS, 0, 1, 1), _ALLOW, _REFUSE]
    if not processes:  # threads only
        program += [(_EQUALS, 0, 4, _CLONE[column]), (_LOAD, 0, 0, 16), (_HAS_BIT, 0, 1, 0x10000)]
        program += [_ALLOW, _REFUSE]
    _install(program)


def _failing(errors: dict[int, int]) -> list[_Instruction]:
    """Instructions that answer each of the calls with its error number."""
    program = []
    for number, error in errors.items():
        program += [(_EQUALS, 0, 1, number), (_ANSWER, 0, 0, _ERROR | error)]
    return program


def _install(checks: list[_Instruction]) -> None:
    """`checks` start with the call's number loaded. What they do not answer is allowed."""
    architecture = _MACHINES[os.uname().machine][0]
    program = [(_LOAD, 0, 0, 4), (_EQUALS, 1, 0, architecture), _REFUSE]
    program += [(_LOAD, 0, 0, 0), (_AT_LEAST, 0, 1, 0x40000000), _REFUSE]  # x32
    program += [*checks, _ALLOW]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)
