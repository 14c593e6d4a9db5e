"""The `kernel` tier: Landlock for files and seccomp for everything else, through ctypes and without root.

The server prepares the rules once. Each process that it forks then applies them to itself, for good.
"""

from __future__ import annotations

import ctypes
import os
import stat
import sys
from struct import pack

from parts.box import seccomp
from parts.box.paths import Access

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
SET_PDEATHSIG, SET_DUMPABLE, SET_SECCOMP, SET_NO_NEW_PRIVS = 1, 4, 22, 38
FILTER_MODE, SIGKILL, CAP_DAC_READ_SEARCH = 2, 9, 1 << 2

WRITE_FILE, READ_FILE, READ_DIR, REFER, TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 13, 1 << 14
REMOVE_AND_MAKE = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 12  # folders, plain files and symbolic links
RIGHTS_BY_VERSION = {1: (1 << 13) - 1, 2: (1 << 14) - 1, 3: (1 << 15) - 1}


class Guard:
    """Raises OSError, with the reason, where this tier cannot work. It uses no Landlock past version `newest`."""

    def __init__(self, access: Access, newest: int) -> None:
        if os.uname().machine not in seccomp.ARCHITECTURES or sys.maxsize < 2**32:
            raise OSError("it needs a 64-bit x86 or ARM processor")
        self.libc = ctypes.CDLL(None, use_errno=True)
        self.libc.syscall.argtypes = self.libc.prctl.argtypes = [ctypes.c_void_p] * 5
        version = self.libc.syscall(CREATE_RULESET, None, 0, 1, 0)
        if version < 1:
            raise OSError("this kernel has no Landlock, which came with Linux 5.13, or it is switched off")
        self.libc.prctl(SET_SECCOMP, FILTER_MODE, None, 0, 0)
        if ctypes.get_errno() != 14:  # EFAULT: the kernel got as far as reading the filter.
            raise OSError("this kernel has no seccomp filters")
        self.rights = RIGHTS_BY_VERSION[min(version, newest)]
        self.ruleset = _checked(self.libc.syscall(CREATE_RULESET, pack("Q", self.rights), 8, 0, 0))
        self._allow_all(access)
        self.filter = seccomp.build(os.uname().machine)
        self._give_up_privileges()

    def confine(self) -> None:
        """Confine the calling process, and have it killed if the server dies."""
        libc = self.libc
        _checked(libc.prctl(SET_PDEATHSIG, SIGKILL, 0, 0, 0))
        _checked(libc.syscall(RESTRICT_SELF, self.ruleset, 0, 0, 0))
        os.close(self.ruleset)
        own = ctypes.c_char_p(self.filter.replace(pack("I", seccomp.OWN_PID), pack("I", os.getpid())))
        program = pack("H6x", len(self.filter) // 8) + bytes(own)
        _checked(libc.prctl(SET_SECCOMP, FILTER_MODE, program, 0, 0))

    def _allow_all(self, access: Access) -> None:
        for path in access.readable:
            self._allow(path, READ_FILE | READ_DIR)
        for path in access.listable:
            self._allow(path, READ_DIR)
        self._allow(os.devnull, READ_FILE | WRITE_FILE | TRUNCATE)
        self._allow(access.scratch, READ_FILE | READ_DIR | WRITE_FILE | TRUNCATE | REFER | REMOVE_AND_MAKE)

    def _allow(self, path: str, rights: int) -> None:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            return
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= READ_FILE | WRITE_FILE | TRUNCATE
        _checked(self.libc.syscall(ADD_RULE, self.ruleset, 1, pack("=Qi", rights & self.rights, descriptor), 0))
        os.close(descriptor)

    def _give_up_privileges(self) -> None:
        """Root could lift its own limits. It keeps only the means to reach an interpreter in someone's home."""
        _checked(self.libc.prctl(SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        header = ctypes.create_string_buffer(pack("Ii", 0x20080522, 0))
        held = (ctypes.c_uint32 * 6)()
        _checked(self.libc.capget(header, held))
        kept = held[0] & CAP_DAC_READ_SEARCH
        _checked(self.libc.capset(header, pack("6I", kept, kept, 0, 0, 0, 0)))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
