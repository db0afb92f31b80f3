"""Threads, signals, forks and panics. Each long call here would take hours, so none of this is timed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import softmargin as smc
from softmargin import _native
from softmargin._job import Job

pytestmark = pytest.mark.skipif(os.name != "posix", reason="signals and forks are POSIX")

LONG_CALLS = [
    "smc.simulate(N=1000, alpha=10, trials=100000)",
    "smc.check(N=1000, alpha=10, trials=100000)",
    "smc.theory(C='opt', k=1.5, noise='0:0.4:300', alpha='log:1:100:1000', max_memory='8G')",
    "smc.SoftMarginClassifier(C='cv:1000').fit(np.random.default_rng(0).normal(size=(2000, 300)), np.arange(2000) % 2)",
]


@pytest.mark.parametrize("call", LONG_CALLS)
def test_a_long_call_releases_the_gil_and_ends_on_ctrl_c(python, call):
    # The timer's thread can send the signal only if it gets the GIL.
    done = python(f"""
        import os, signal, threading, time
        import numpy as np, softmargin as smc
        smc.SoftMarginClassifier, smc.theory
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
        # The work must stop too, not only the wait for it.
        while True:
            before = time.process_time()
            time.sleep(0.2)
            if time.process_time() - before < 0.01:
                break
        print(len(smc.theory(alpha=1)))
    """)
    assert done.stdout.split() == ["interrupted", "1"]


def test_progress_shows_on_a_terminal_and_nowhere_else(python):
    import pty

    ours, theirs = pty.openpty()
    child = subprocess.Popen([sys.executable, "-c", f"import softmargin as smc; {LONG_CALLS[0]}"], stderr=theirs)
    os.close(theirs)
    shown = b""
    try:
        while b"/100000" not in shown:
            shown += os.read(ours, 100)
    finally:
        child.kill()
        child.wait()
        os.close(ours)
    assert b"[." in shown
    assert python("import softmargin as smc; smc.simulate(N=200, alpha=4, trials=300)").stderr == ""


def test_a_fork_after_threaded_work_does_not_hang(python):
    done = python("""
        import multiprocessing, softmargin as smc
        def work(seed):
            return smc.simulate(alpha=2, N=30, trials=20, seed=seed, threads=2)["eps_g"][0]
        expected = [work(seed) for seed in range(4)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(4)) == expected)
    """)
    assert done.stdout == "True\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it lists the threads in /proc")
def test_no_thread_outlives_a_call(python):
    done = python("""
        import contextlib, os, signal, softmargin as smc
        from pathlib import Path
        PF_EXITING = 4
        def threads():
            alive = set()
            for task in os.listdir("/proc/self/task"):
                with contextlib.suppress(OSError):
                    flags = int(Path(f"/proc/self/task/{task}/stat").read_text().rpartition(")")[2].split()[6])
                    alive |= set() if flags & PF_EXITING else {task}
            return alive
        smc.theory(alpha=1)
        before, left = threads(), set()
        for count in [1, 16] * 10:
            for call in [
                lambda: smc.theory(alpha=1, C=[1, 2], threads=count),
                lambda: smc.check(alpha=1, N=8, trials=4, threads=count),
                lambda: smc.theory(dataset="sample:heart", M=50, C=10, loss="square", threads=count),
            ]:
                call()
                left |= threads() - before
        print(len(left))
    """)
    assert done.stdout == "0\n"


def test_a_panic_is_an_ordinary_exception():
    with pytest.raises(RuntimeError, match="internal error.*on purpose"):
        _native.panic(Job())
    assert len(smc.theory(alpha=1)) == 1


def test_the_command_has_its_exit_codes(cli):
    assert cli("--version").stdout == f"smc {smc.__version__}\n"
    assert "--alpha" in cli("theory --alpha 0", code=2).stderr


@pytest.mark.parametrize("inherited, ending", [(signal.SIG_DFL, signal.SIGINT), (signal.SIG_IGN, signal.SIGTERM)])
def test_the_command_ends_by_ctrl_c_unless_that_is_ignored(inherited, ending):
    command = [sys.executable, "-m", "softmargin", *"simulate -N 1000 --alpha 10 --trials 100000 -o out.csv".split()]
    child = subprocess.Popen(
        command, stderr=subprocess.DEVNULL, preexec_fn=lambda: signal.signal(signal.SIGINT, inherited)
    )
    while not Path("out.csv.partial").exists() and child.poll() is None:
        time.sleep(0.02)
    child.send_signal(signal.SIGINT)
    child.terminate()
    assert child.wait(timeout=300) == -ending
