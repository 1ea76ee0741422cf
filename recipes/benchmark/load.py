"""The measurements of load.sh: load.py MODEL SOURCE REQUESTS"""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import median_call

from rnnmt import Translator

CLIENTS = 32


async def client(port: int, lines: list[str], expected: list[str], numbers: range) -> list[float]:
    """Each request's seconds, on one connection."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    seconds = []
    for index in (number % len(lines) for number in numbers):
        started = time.perf_counter()
        body = json.dumps({"q": lines[index], "source": "xx", "target": "yy"}).encode()
        writer.write(
            b"POST /translate HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        length = int(re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1])
        answer = json.loads(await reader.readexactly(length))
        seconds.append(time.perf_counter() - started)
        if answer != {"translatedText": expected[index]}:
            sys.exit(f"error: line {index + 1} got {answer}, and from the command {expected[index]!r}")
    writer.close()
    return seconds


async def measure(model: str, source: str, requests: int, server: subprocess.Popen) -> None:
    port = int(server.stderr.readline().rpartition(b":")[2])
    lines = [" ".join(line.split()) for line in Path(source).read_text("utf-8").splitlines()]
    started = time.perf_counter()
    expected = subprocess.check_output(["rnnmt", "translate", "-m", model, source], text=True).splitlines()
    command_rate = len(lines) / (time.perf_counter() - started)
    translator = Translator.load(model)
    direct = median_call(lambda line: translator.translate([line]), source)
    served = 1000 * statistics.median(await client(port, lines, expected, range(300)))
    print(f"One client: a median of {served:.1f} ms, against {direct:.1f} ms for a direct call.")

    started, megabytes = time.perf_counter(), []
    for first in range(0, requests, step := max(CLIENTS, requests // 5)):
        shares = (range(first + each, min(requests, first + step), CLIENTS) for each in range(CLIENTS))
        await asyncio.gather(*(client(port, lines, expected, share) for share in shares))
        status = Path(f"/proc/{server.pid}/status").read_text()
        megabytes.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024)
    rate = requests / (time.perf_counter() - started)
    print(f"{CLIENTS} clients: {rate:.0f} sentences/s, against {command_rate:.0f} for the command.")
    print(f"Every answer was the command's. MB after each fifth of {requests:,} requests: {megabytes}.")


if __name__ == "__main__":
    command = ["rnnmt", "serve", "-m", sys.argv[1], "--languages", "xx:yy", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            asyncio.run(asyncio.wait_for(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]), process), 3600))
        finally:
            process.terminate()
