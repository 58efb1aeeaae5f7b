"""A compiling process. It answers each pickled variant with its code, or with a traceback."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import traceback

_IDLE_SECONDS = 20


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that asked
    gc.set_threshold(100_000)  # numba makes many objects, and little garbage
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    from llvmlite.binding import ExecutionEngine

    # numba would turn every subroutine into this machine's code, and none is run here. It takes
    # these methods when it is imported.
    ExecutionEngine.finalize_object = lambda _: None
    ExecutionEngine.get_function_address = lambda *_: 0
    spare = ctypes.c_void_p()  # numba writes to a global of each
    ExecutionEngine.get_global_value_address = lambda *_: ctypes.addressof(spare)
    from profilehmm.simd.llvm.compiler import object_code
    from profilehmm.simd.variants import Variant

    while True:
        timer = threading.Timer(_IDLE_SECONDS, os._exit, [0])
        timer.start()
        variant = Variant(*pickle.load(sys.stdin.buffer))
        timer.cancel()
        try:
            pickle.dump(object_code(variant), answers)
        except MemoryError:
            return
        except Exception:
            pickle.dump(traceback.format_exc(), answers)
        answers.flush()


if __name__ == "__main__":
    try:
        serve()
    finally:
        os._exit(0)  # its input has ended, and nothing is worth waiting for
