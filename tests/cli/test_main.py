"""The entry point's handling of faults, shown on a command that is made for the purpose."""

import gzip
import os
import resource
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

import profilehmm as ph
from tests.api.examples import ROOT, family
from tests.cli.running import run

PROGRAM = """
import hashlib, logging, sys, warnings
from profilehmm.cli.main import app, run
from profilehmm.errors import InputError, InputWarning
from profilehmm.io.streams import open_text, output

@app.command()
def do(code: str):
    exec(code)

run()
"""


def start(code, **streams):
    streams = {"stdout": PIPE, "stderr": PIPE} | streams
    return subprocess.Popen([sys.executable, "-c", PROGRAM, "do", code], **streams)


def finish(process, data=None):
    out, err = process.communicate(data, timeout=60)
    return process.returncode, (out or b"").decode(), err.decode()


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (r"raise InputError('[bold]a\n\x1b[2J')", r"[bold]a\n\x1b[2J"),
        ("open('/absent/file')", "/absent/file: No such file or directory"),
        ("raise MemoryError", "out of memory: split the input, or use fewer threads (--cpu)"),
        (
            "try: raise OSError('a.so: failed to map segment from shared object')\n"
            "except OSError: raise ImportError('your installation is broken')",
            "out of memory while loading a library: allow at least 1 GB (ulimit -v)",
        ),
        (
            "import threading; threading.stack_size(1 << 60); threading.Thread().start()",
            "cannot start a thread: use fewer (--cpu), or raise the limits (ulimit -u and -v)",
        ),
    ],
)
def test_an_error_is_one_line(code, message):
    assert finish(start(code)) == (1, "", f"error: {message}\n")


def test_a_fault_of_ours_keeps_its_traceback():
    status, _, said = finish(start("raise RuntimeError('ours')"))
    assert status == 1 and said.startswith("Traceback") and said.endswith("RuntimeError: ours\n")


def test_warnings_and_notes_are_plain_text():
    code = "warnings.warn('[b]', InputWarning); logging.getLogger('profilehmm').info('a %s', 'b')"
    assert finish(start(code)) == (0, "", "warning: [b]\na b\n")


def test_standard_input_may_be_compressed():
    process = start("with open_text('-') as file: print(file.read())", stdin=PIPE)
    assert finish(process, gzip.compress("β".encode())) == (0, "β\n", "")


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="no /dev/full")
def test_a_full_standard_output_is_an_error():
    with os.fdopen(os.open("/dev/full", os.O_WRONLY), "w") as full:
        status, _, said = finish(start("print('result')", stdout=full))
    assert (status, said) == (1, "error: cannot finish writing: No space left on device\n")


def test_dev_stdout_appends_where_the_shell_does(tmp_path):
    (path := tmp_path / "log").write_text("old\n")
    with path.open("a") as log:
        finish(start("with output('/dev/stdout') as file: file.write('new')", stdout=log))
    assert path.read_text() == "old\nnew"


def test_a_closed_pipe_ends_quietly():
    process = start("while True: print('row')")
    process.stdout.close()
    assert finish(process) == (141, "", "")


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "XCPU", "ALRM"])
@pytest.mark.parametrize("work", ["any(zero for zero in iter(int, 1))", "native"])
def test_a_signal_stops_any_work_and_leaves_no_file(tmp_path, name, work):
    number = signal.Signals[f"SIG{name}"]
    if work == "native":  # as a kernel does, this releases the GIL and never looks at signals
        work = "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"
    code = f"with output({str(tmp_path / 'out')!r}): print(flush=True); {work}"
    # A test run in the background would pass on its indifference to Ctrl-C.
    process = start(code, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process.stdout.readline()
    process.send_signal(number)
    assert finish(process) == (128 + number, "", "")
    assert not list(tmp_path.iterdir())


def test_an_ignored_signal_stays_ignored():
    process = start(
        "print(flush=True); print(input())",
        stdin=PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    process.stdout.readline()
    process.send_signal(signal.SIGHUP)
    assert finish(process, b"alive") == (0, "alive\n", "")


def test_a_limit_on_file_size_is_an_error_and_leaves_no_file(tmp_path):
    code = f"with output({str(tmp_path / 'out')!r}) as file: file.write('x' * 10**6)"
    process = start(code, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)))
    assert finish(process) == (1, "", f"error: cannot write {tmp_path / 'out'}: File too large\n")
    assert not list(tmp_path.iterdir())


def test_a_search_with_many_threads_fits_a_small_address_space():
    command = ["scan", ROOT / "alignments/sh3.sto", ROOT / "examples/queries.fa", "--cpu", "64"]
    expected = run(*command).stdout
    done = subprocess.run(
        [sys.executable, "-m", "profilehmm", *command],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert (done.returncode, done.stdout) == (0, expected)


def test_what_windows_lacks_is_not_needed():
    lacking = "del os.set_blocking, signal.SIGPIPE, signal.SIGHUP, signal.SIGUSR1, signal.SIGXCPU"
    done = python("-c", f"import os, signal; {lacking}\n{PROGRAM}", "do", "raise BrokenPipeError")
    assert (done.returncode, done.stderr) == (141, "")


def test_files_are_opened_as_binary_where_that_differs(tmp_path):
    program = f"""
import os
os.O_BINARY, real = 1 << 30, os.open
os.open = lambda path, flags, *rest: print(flags >> 30) or real(path, flags & ~os.O_BINARY, *rest)
from profilehmm.io.streams import output_bytes
for path in ({str(tmp_path / "picture.png")!r}, os.devnull):
    with output_bytes(path): pass
"""
    assert python("-c", program).stdout.split() == ["1", "1"]


def test_version_and_wrong_usage():
    assert python("-m", "profilehmm", "--version").stdout.startswith("profilehmm 0.")
    wrong = python("-m", "profilehmm", "--no-such-option")
    assert (wrong.returncode, wrong.stdout) == (2, "")


@pytest.mark.parametrize("group", [[], ["db"], ["plot"]])
def test_no_summary_of_a_command_is_cut_short(group):
    commands = run(*group, "--help").stdout.partition("Commands:")[2]
    assert commands and "...\n" not in commands


@pytest.mark.parametrize("name", ["sh2.db", "sh2.hmm.gz", "casino.json"])
def test_swapped_arguments_are_named_as_such(name, tmp_path):
    ph.save(ph.load("casino") if "casino" in name else family("sh2"), tmp_path / name)
    for command in ("scan", "score", "decode"):
        result = run(command, ROOT / "examples/queries.fa", tmp_path / name)
        assert result.exit_code == 1 and "check the order of the arguments" in result.stderr


def test_help_imports_nothing_heavy():
    done = python("-X", "importtime", "-m", "profilehmm", "--help")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "numba", "pandas", "matplotlib", "Bio"})
