"""Stopping promptly and cleanly on Ctrl-C, `kill` and other signals."""

import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from profilehmm.io.streams import discard_drafts

SIGNALLED = 128  # shells report death by a signal as this plus the signal's number

# Signals that end a process from outside: a closed terminal, a limit, a batch system's warning.
_NAMES = "TERM HUP QUIT USR1 USR2 XCPU ALRM VTALRM PROF PWR BREAK"
_GRACE_SECONDS = 0.5
_SHOW_CURSOR = b"\x1b[?25h\n"


def stop_on_signals() -> None:
    """On a signal, exit cleanly; if that takes over half a second, end the process by force.

    Python handles a signal only between bytecodes, and waits for its threads before it exits, so a
    long kernel would delay it. The wake-up socket tells a watcher thread at once. A signal that is
    ignored, as under `nohup`, stays ignored.
    """
    known = (getattr(signal, f"SIG{name}", None) for name in _NAMES.split())
    numbers = [number for number in known if number and signal.getsignal(number) == signal.SIG_DFL]

    def unwind(number: int, _frame: object) -> None:
        for other in numbers:  # a second signal must not cut the clearing up short
            signal.signal(other, lambda *_: None)
        sys.exit(SIGNALLED + number)

    for number in numbers:
        signal.signal(number, unwind)
    sys.unraisablehook = _unless_stopping
    receiver, sender = socket.socketpair()  # Windows has no pipe that does not block
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
    watcher = threading.Thread(
        target=_watch, args=[receiver, [signal.SIGINT, *numbers]], daemon=True
    )
    with suppress(
        RuntimeError
    ):  # if no thread can be started, a signal waits for the kernel to end
        watcher.start()


def _unless_stopping(unraisable: "sys.UnraisableHookArgs") -> None:
    """Hide a signal's exception if it lands in a finaliser or a callback, which cannot raise it."""
    if not issubclass(unraisable.exc_type, KeyboardInterrupt | SystemExit):
        sys.__unraisablehook__(unraisable)


def _watch(receiver: socket.socket, numbers: list[int]) -> None:
    while (number := receiver.recv(1)[0]) not in numbers:
        pass
    time.sleep(_GRACE_SECONDS)
    discard_drafts()
    if os.isatty(2):  # a progress bar hides the cursor
        with suppress(OSError):
            os.write(2, _SHOW_CURSOR)
    os._exit(SIGNALLED + number)
