"""With $RNNMT_DRIVER, a command that runs native_driver.c, the C code is reached through that."""

import os
import shlex
import subprocess

import numpy as np

from rnnmt.backends.native import library


class Driver:
    def __init__(self, command):
        self.process = subprocess.Popen(shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.names = tuple(self.process.stdout.readline().decode().split())
        assert self.names, f"{command} did not start"

    def available(self):
        return self.names

    def run(self, kernels, operation, numbers, inputs, outputs):
        sizes = [array.nbytes for array in (*inputs, *outputs)]
        head = [kernels, operation, len(inputs), *(*numbers, *[0] * 16)[:16], *(*sizes, *[0] * 16)[:16]]
        self.process.stdin.writelines(
            [np.array(head, np.int64).tobytes(), *(array.tobytes() for array in inputs)]
        )
        self.process.stdin.flush()
        [result] = self.process.stdout.read(1)
        for array in outputs:
            array[...] = np.frombuffer(self.process.stdout.read(array.nbytes), array.dtype).reshape(
                array.shape
            )
        return result


if command := os.environ.get("RNNMT_DRIVER"):
    driver = Driver(command)
    library.module = lambda: driver
