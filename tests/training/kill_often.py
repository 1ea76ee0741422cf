"""Kill a run at 20 moments, each time in a fresh folder, and resume it: kill_often.py TRAIN_FLAG...

Each run is a fork of this process, which saves importing torch 40 times.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from rnnmt.cli.main import run


def fork(arguments, die_at_sync=None):
    if child := os.fork():
        return child
    syncs = iter(range(10**6))
    os.fsync = lambda _: next(syncs) == die_at_sync and os.kill(os.getpid(), signal.SIGKILL)
    os._exit(run(arguments))


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def command(folder):
    return ["train", "--model", folder, *sys.argv[1:]]


if __name__ == "__main__":
    rng, started = random.Random(1), time.monotonic()
    assert wait(fork(command("unbroken"))) == 0
    seconds = time.monotonic() - started
    Path("line").write_text("a b\n")
    for number in range(20):
        folder, code, share = f"killed-{number}", 0, rng.random()
        if number % 2:  # within a save, or while the folder is first made
            code = wait(fork(command(folder), die_at_sync=rng.randrange(3 * number, 3 * number + 4)))
            assert code == -signal.SIGKILL
        while code != -signal.SIGKILL:
            child = fork([*command(folder), "--force"])
            time.sleep(share * seconds)
            os.kill(child, signal.SIGKILL)
            code, share = wait(child), share / 2
        assert (
            not Path(folder).exists()
            or wait(fork(["translate", "line", "-m", folder, "--threads", "1"])) == 0
        )
        assert wait(fork(command(folder))) == 0
