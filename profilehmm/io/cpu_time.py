"""The line in which HMMER's programs say how long they took."""

import os


def cpu_time_line(elapsed: float, shares: int = 1) -> str:
    """This process's CPU time and the `elapsed` seconds, or one of several equal shares of them."""
    user, system = (seconds / shares for seconds in os.times()[:2])
    used = f"{user:.2f}u {system:.2f}s {_clock(user + system)}"
    return f"# CPU time: {used} Elapsed: {_clock(elapsed / shares)}\n"


def _clock(seconds: float) -> str:
    """Hours, minutes and seconds.

    >>> _clock(3725.5), _clock(59.999)
    ('01:02:05.50', '00:01:00.00')
    """
    minutes, rest = divmod(round(seconds, 2), 60)
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:05.2f}"
