"""The one place where text files are opened."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from xopen import xopen

from rnnmt.errors import RnnmtError, UsageError
from rnnmt.options import PathLike

MAX_LINE_BYTES = 1_000_000

T = TypeVar("T")


def display_name(path: PathLike) -> str:
    return "stdin" if path == "-" else os.fspath(path)


def read_lines(path: PathLike) -> Iterator[str]:
    """Lines of a UTF-8 file, pipe (`-` is stdin) or compressed file, without their ends. Only LF ends one."""
    name = display_name(path)
    for number, raw in enumerate(_raw_lines(path), 1):
        if number == 1 and _looks_utf16(raw):
            raise RnnmtError(f"{name} is UTF-16: save it as UTF-8, or convert it with `iconv -f utf-16`")
        if number == 1 and not raw.endswith(b"\n") and b"\r" in raw.rstrip(b"\r"):
            raise RnnmtError(f"{name} ends its lines with CR alone: convert it with `tr '\\r' '\\n'`")
        if len(raw.removesuffix(b"\n")) > MAX_LINE_BYTES:
            raise RnnmtError(f"{name}, line {number}: longer than 1 MB; put one sentence on each line")
        try:
            line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
        except UnicodeDecodeError as error:
            raise RnnmtError(
                f"{name}, line {number}: byte 0x{error.object[error.start]:02x} is not UTF-8;"
                " save the file as UTF-8, or convert it with iconv"
            ) from None
        yield line.removesuffix("\n").removesuffix("\r")


def _looks_utf16(raw: bytes) -> bool:
    """Without its byte-order mark UTF-16 can be valid UTF-8, with a NUL beside every letter."""
    return raw[:2] in (b"\xff\xfe", b"\xfe\xff") or (len(raw) > 6 and b"\0" * 4 in (raw[:8:2], raw[1:8:2]))


def _raw_lines(path: PathLike) -> Iterator[bytes]:
    try:
        with xopen(path, "rb", threads=0) as file:
            while raw := file.readline(MAX_LINE_BYTES + 1):
                yield raw
    except Exception as error:  # each decompressor has error types of its own
        cause = getattr(error, "strerror", None) or "the compressed file is cut off or damaged; copy it again"
        raise RnnmtError(f"cannot read {display_name(path)}: {cause}") from None


def check_one_stdin(*paths: PathLike) -> None:
    if paths.count("-") > 1:
        raise UsageError("only one file can be `-`, the standard input")


def read_parallel(*paths: PathLike) -> Iterator[tuple[str, ...]]:
    """Lines of several files, side by side. Blank lines at the very end of a longer file don't count."""
    check_one_stdin(*paths)
    counts = [0] * len(paths)
    with_text = [0] * len(paths)  # the last line that is not blank
    for number, row in enumerate(itertools.zip_longest(*map(read_lines, paths)), 1):
        if None not in row:
            counts = [number] * len(paths)
            yield row
            continue
        for index, line in enumerate(row):
            if line is not None:
                counts[index] = number
                with_text[index] = number if line.strip() else with_text[index]
    if any(with_text):
        longer, shorter = with_text.index(max(with_text)), counts.index(min(counts))
        raise RnnmtError(
            f"{display_name(paths[longer])} has {counts[longer]} lines but {display_name(paths[shorter])}"
            f" has {counts[shorter]}: parallel files need the same number"
        )


def read_columns(*paths: PathLike) -> list[list[str]]:
    """All the lines of each of several parallel files, which must not be empty."""
    columns = [list(column) for column in zip(*read_parallel(*paths), strict=True)]
    if not columns:
        raise RnnmtError(f"{display_name(paths[0])} is empty: it needs one sentence on each line")
    return columns


def check_parallel(**columns: Sequence[str]) -> None:
    """Check lists of lines that came from Python rather than from files."""
    for name, lines in columns.items():
        if isinstance(lines, str):
            raise UsageError(f"{name} must be a list of lines, not one string")
    if len({len(lines) for lines in columns.values()}) > 1:
        counts = ", ".join(f"{len(lines)} {name}" for name, lines in columns.items())
        raise RnnmtError(f"the lists differ in length: {counts}")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk
