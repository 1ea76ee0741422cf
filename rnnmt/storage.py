"""Files and folders that survive a crash: written aside, synced, renamed, and checked when read."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from rnnmt.errors import RnnmtError


def damaged(path: Path) -> RnnmtError:
    return RnnmtError(f"{path} is damaged, cut off or missing: restore it from a copy, or make it again")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}.{ending}")


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` with all of `content`, or leave it as it was."""
    partial = _beside(path, "partial")
    try:
        partial.write_bytes(content)
        _sync(partial)
        partial.replace(path)
    except OSError as error:
        raise RnnmtError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
    _sync(path.parent)


def _arrays_digest(arrays: Mapping[str, np.ndarray], notes: str) -> str:
    digest = hashlib.sha256(notes.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray], notes: Mapping[str, Any]) -> None:
    """Write a safetensors file with JSON `notes` and a checksum, which that format lacks."""
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = json.dumps(notes)
    metadata = {"rnnmt": _arrays_digest(contiguous, text) + text}  # one key: their order is not stable
    write_file(path, safetensors.numpy.save(contiguous, metadata))


def load_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, framework="np") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
            stamp = (file.metadata() or {}).get("rnnmt", "")
    except (safetensors.SafetensorError, FileNotFoundError, TypeError):
        raise damaged(path) from None
    digest, text = stamp[:64], stamp[64:]
    if digest != _arrays_digest(arrays, text):
        raise damaged(path)
    return arrays, json.loads(text)


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder, described by a JSON manifest that has a version and its files' checksums."""

    kind: str
    version: int
    maker: str  # the command that makes one
    files: tuple[str, ...]  # all that one may hold beside the manifest; anything else is the user's

    @property
    def manifest(self) -> str:
        return f"{self.kind}.json"

    @property
    def _mark(self) -> str:
        return f"rnnmt-{self.kind}"

    def found_at(self, folder: Path) -> bool:
        """Whether `folder` is one of these. If not, it must be free to become one."""
        manifest = folder / self.manifest
        if manifest.is_file() and f'"{self._mark}"'.encode() in manifest.read_bytes():
            return True
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise RnnmtError(
                f"{folder} exists and is not an rnnmt {self.kind} folder, so it is never replaced:"
                f" choose another --{self.kind}"
            )
        return False

    def write_manifest(self, folder: Path, content: Mapping[str, Any]) -> None:
        """Describe `folder`, with the checksums of the files that are in it now."""
        files = {name: file_digest(folder / name) for name in self.files if (folder / name).exists()}
        manifest = {"format": self._mark, "version": self.version, **content, "files": files}
        manifest["checksum"] = json_digest(manifest)
        write_file(folder / self.manifest, json.dumps(manifest, indent=2).encode() + b"\n")

    def read_manifest(self, folder: Path) -> dict[str, Any]:
        path = folder / self.manifest
        if not path.is_file():
            raise RnnmtError(
                f"no {self.kind} folder at {folder} ({self.manifest} not found):"
                f" make one with `rnnmt {self.maker}`, or name one with --{self.kind}"
            )
        try:
            manifest = json.loads(path.read_bytes())
            newer = manifest["version"] > self.version
            checksum = manifest.pop("checksum", None)
        except (ValueError, KeyError, TypeError):
            raise damaged(path) from None
        if newer:
            raise RnnmtError(
                f"{folder} has format version {manifest['version']}, newer than this rnnmt reads"
                f" ({self.version}): upgrade rnnmt"
            )
        if checksum != json_digest(manifest):
            raise damaged(path)
        for name, digest in manifest["files"].items():
            if not (folder / name).is_file() or file_digest(folder / name) != digest:
                raise damaged(folder / name)
        return manifest

    @contextmanager
    def locked(self, folder: Path) -> Iterator[None]:
        """Keep other processes from writing `folder`, which need not exist yet."""
        place = folder.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        lock = _beside(place, "lock")
        with lock.open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                ours = os.path.samestat(os.fstat(file.fileno()), lock.stat())
            except (BlockingIOError, FileNotFoundError):
                ours = False
            if not ours:
                raise RnnmtError(f"{folder} is in use by another run: wait, or choose another --{self.kind}")
            try:
                self._finish_swap(place)
                yield
            finally:
                lock.unlink(missing_ok=True)

    @contextmanager
    def staging(self, folder: Path) -> Iterator[Path]:
        """An empty folder beside the locked `folder`. It is gone afterwards, unless `install` moved it."""
        partial = _beside(folder.resolve(), "partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def install(self, staged: Path, folder: Path) -> None:
        """Put `staged` in the place of `folder`, keeping any files of the user's that are there."""
        place = folder.resolve()
        for path in staged.iterdir():
            _sync(path)
        if place.exists():
            place.rename(_beside(place, "replaced"))
        staged.rename(place)
        _sync(place.parent)
        self._finish_swap(place)

    def _finish_swap(self, place: Path) -> None:
        """Complete `install`, or undo one that a crash cut short."""
        old = _beside(place, "replaced")
        if not old.exists():
            return
        if not place.exists():
            old.rename(place)
            return
        for path in old.iterdir():
            if path.name not in (*self.files, self.manifest):
                path.rename(place / path.name)
        shutil.rmtree(old)
