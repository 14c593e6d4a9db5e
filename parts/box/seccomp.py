"""The system calls that confined code may make, as a seccomp filter. Every other one fails.

Landlock decides which files may be opened. This filter covers the rest, on every version of
Landlock: sockets, other processes, signals, and the changes to a file that Landlock does not see
(its mode, owner, times and attributes, and on older kernels its length).
"""

from __future__ import annotations

import errno
import os
from struct import pack

ARCHITECTURES = {"x86_64": (0xC000003E, 1), "aarch64": (0xC00000B7, 2)}  # audit code, column below

# name:x86_64:aarch64
ALLOWED = """
read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 pwrite64:18:68 preadv:295:69 pwritev:296:70 close:3:57
close_range:436:436 lseek:8:62 dup:32:23 dup2:33: dup3:292:24 pipe:22: pipe2:293:59 sendfile:40:71 ftruncate:77:46
copy_file_range:326:285 fsync:74:82 fdatasync:75:83 flock:73:32

stat:4: fstat:5:80 lstat:6: newfstatat:262:79 statx:332:291 statfs:137:43 fstatfs:138:44 access:21: faccessat:269:48
faccessat2:439:439 readlink:89: readlinkat:267:78 getdents64:217:61 getcwd:79:17 chdir:80:49 fchdir:81:50 umask:95:166
listxattr:194:11 llistxattr:195:12 flistxattr:196:13 mkdir:83: mkdirat:258:34 rmdir:84: unlink:87: unlinkat:263:35
rename:82: renameat:264:38 renameat2:316:276 symlink:88: symlinkat:266:36

munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 msync:26:227 brk:12:214 futex:202:98
set_robust_list:273:99 rseq:334:293 sched_yield:24:124 sched_getaffinity:204:123 exit:60:93 exit_group:231:94

restart_syscall:219:128 rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 rt_sigpending:127:136
rt_sigtimedwait:128:137 rt_sigsuspend:130:133 sigaltstack:131:132 pause:34: alarm:37: getitimer:36:102
setitimer:38:103 nanosleep:35:101 clock_nanosleep:230:115 clock_gettime:228:113 clock_getres:229:114
gettimeofday:96:169 time:201: times:100:153

getrusage:98:165 getrlimit:97:163 setrlimit:160:164 getrandom:318:278 uname:63:160 sysinfo:99:179 getpid:39:172
getppid:110:173 gettid:186:178 getuid:102:174 geteuid:107:175 getgid:104:176 getegid:108:177 getgroups:115:158
getpgrp:111:

poll:7: ppoll:271:73 select:23: pselect6:270:72 epoll_create1:291:20 epoll_ctl:233:21 epoll_wait:232:
epoll_pwait:281:22 eventfd2:290:19 sendto:44:206 recvfrom:45:207 recvmsg:47:212 shutdown:48:210 getsockname:51:204
getpeername:52:205 getsockopt:55:209
"""
INSPECTED = """
open:2: openat:257:56 clone:56:220 kill:62:129 tgkill:234:131 prlimit64:302:261 fcntl:72:25 ioctl:16:29
socketpair:53:199 mmap:9:222
"""
NEWER = 435  # From clone3 on. Told that these do not exist, the C library falls back on the older calls.

CLONE_THREAD, AF_UNIX, SOCK_STREAM = 0x10000, 1, 1
SHARED_ANONYMOUS = 0x21  # Such memory outlasts its mapping, so it is kept under 64 MB and counted as a file.
FCNTLS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)  # Copies, flags and locks. F_SETOWN could signal another process.
# Terminal modes and size, bytes waiting, non-blocking, close-on-exec.
IOCTLS = (0x5401, 0x5402, 0x5403, 0x5404, 0x802C542A, 0x402C542B, 0x402C542C, 0x402C542D, 0x5413, 0x541B, 0x5421,
          0x5450, 0x5451)
FICLONE = 0x40049409  # Told that the disk cannot share a file's blocks, Python copies them.
OWN_PID = 0x7F7F7F7F  # stands in the filter until a process puts its number there

LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06

Code = list[bytes]


def _step(operation: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> Code:
    return [pack("HBBI", operation, skip_if_so, skip_if_not, value)]


ALLOW = _step(RETURN, 0x7FFF0000)
REFUSE = _step(RETURN, 0x00050000 | errno.EPERM)
UNSUPPORTED = _step(RETURN, 0x00050000 | errno.EOPNOTSUPP)
UNKNOWN = _step(RETURN, 0x00050000 | errno.ENOSYS)


def _argument(index: float, among: tuple[int, ...], mask: int = 0, then: Code = ALLOW) -> Code:
    """Go on with `then` if the argument's bits under `mask` are among those values; refuse if not.

    An argument has two halves of 32 bits, and the upper half of the first is at `index` 0.5.
    """
    code = _step(LOAD, 16 + int(8 * index)) + (_step(AND, mask) if mask else [])
    for position, value in enumerate(among):
        code += _step(IF_EQUAL, value, skip_if_so=len(among) - position)
    return code + REFUSE + then


def _rules() -> dict[str, Code]:
    # Before its third version, Landlock lets O_TRUNC empty a file that is opened only for reading.
    opening = (0, 1, 2, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC), 3 | os.O_TRUNC
    return {
        "open": _argument(1, *opening),
        "openat": _argument(2, *opening),
        "mmap": _step(LOAD, 16 + 8 * 3) + _step(AND, SHARED_ANONYMOUS) + _step(IF_EQUAL, SHARED_ANONYMOUS, 1) + ALLOW
        + _argument(1.5, (0,), then=_argument(1, (0,), 0xFC000000)),
        "clone": _argument(0, (CLONE_THREAD,), CLONE_THREAD),
        "kill": _argument(0, (OWN_PID,)),
        "tgkill": _argument(0, (OWN_PID,)),
        "prlimit64": _argument(0, (0,)),
        "fcntl": _argument(1, FCNTLS),
        "ioctl": _step(LOAD, 16 + 8) + _step(IF_EQUAL, FICLONE, skip_if_not=1) + UNSUPPORTED + _argument(1, IOCTLS),
        # One end of a datagram pair could still send to any address.
        "socketpair": _argument(0, (AF_UNIX,), then=_argument(1, (SOCK_STREAM,), 0xF)),
    }


def _search(ranges: list[tuple[int, Code]]) -> Code:
    """A binary search for the call's number among ranges, each given by its first number."""
    if len(ranges) == 1:
        return ranges[0][1]
    middle = len(ranges) // 2
    below = _search(ranges[:middle])
    return _step(IF_AT_LEAST, ranges[middle][0], skip_if_so=len(below)) + below + _search(ranges[middle:])


def build(machine: str) -> bytes:
    """The filter for `machine`, with OWN_PID where the confined process's number belongs."""
    audit_code, column = ARCHITECTURES[machine]
    rules = _rules()
    entries = [entry.split(":") for entry in (ALLOWED + INSPECTED).split()]
    by_number = {int(entry[column]): rules.get(entry[0], ALLOW) for entry in entries if entry[column]}
    ranges: list[tuple[int, Code]] = []
    for number in range(max(by_number) + 2):
        action = by_number.get(number, REFUSE if number < NEWER else UNKNOWN)
        if not ranges or ranges[-1][1] != action:
            ranges.append((number, action))
    same_architecture = _step(LOAD, 4) + _step(IF_EQUAL, audit_code, skip_if_so=1) + REFUSE
    return b"".join(same_architecture + _step(LOAD, 0) + _search(ranges))
