"""Stopping promptly and cleanly on Ctrl-C or `kill`."""

import os
import signal
import sys
import threading
import time

from profilehmm.io.streams import discard_drafts

SIGNALLED = 128  # shells report death by a signal as this plus the signal's number

_GRACE_SECONDS = 0.5
_SHOW_CURSOR = b"\x1b[?25h\n"


def stop_on_signals() -> None:
    """Unwind on a signal, or else end the process after half a second.

    Python handles a signal only between bytecodes, and waits for its threads before it exits, so a
    long kernel would hold it up. The wake-up pipe tells a thread of ours at once.
    """
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNALLED + number))
    sys.unraisablehook = _unless_stopping
    receiver, sender = os.pipe()
    os.set_blocking(sender, False)
    signal.set_wakeup_fd(sender, warn_on_full_buffer=False)
    threading.Thread(target=_watch, args=[receiver], daemon=True).start()


def _unless_stopping(unraisable: "sys.UnraisableHookArgs") -> None:
    """While kernels compile, a signal can land in a callback from LLVM, which cannot raise it."""
    if not issubclass(unraisable.exc_type, KeyboardInterrupt | SystemExit):
        sys.__unraisablehook__(unraisable)


def _watch(receiver: int) -> None:
    while (number := os.read(receiver, 1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_GRACE_SECONDS)
    discard_drafts()
    if os.isatty(2):  # a progress bar hides the cursor
        os.write(2, _SHOW_CURSOR)
    os._exit(SIGNALLED + number)
