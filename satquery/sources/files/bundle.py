"""The files that make up one image: given one by one, in a folder, or in an archive."""

import errno
import gzip
import io
import os
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.files.formats import GZIP, HEAD_BYTES, MEGABYTE, damage_error, format_of, too_large, unreadable
from satquery.sources.files.member import Choice, Member, Scratch, is_hidden, printable
from satquery.sources.source import Source

# The members of a zip or a tar, under one set of limits and guards.

FEWER_FILES = "keep only the band files of one image"
_BROKEN = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)
_MAX_TAR_HEADER = 64 * 1024


def archive_members(
    path: Path, name: PurePosixPath, head: bytes, scratch: Scratch, limits: Limits, opened: ExitStack
) -> list[Member] | None:
    """What the file holds, or None if it is no archive. Members can be fetched until `opened` closes."""
    try:
        if format_of(head) == "ZIP":
            return _zip_members(opened.enter_context(zipfile.ZipFile(path)), name, scratch, limits)
        if format_of(head) == "TAR" or (head.startswith(GZIP) and _holds_a_tar(path)):
            file = opened.enter_context(gzip.open(path) if head.startswith(GZIP) else path.open("rb"))  # noqa: SIM115
            return _tar_members(_Metered(file), name, scratch, limits, at_once=head.startswith(GZIP))
    except (*_BROKEN, NotImplementedError, UnicodeError, OSError, RecursionError, OverflowError) as error:
        raise damage_error(str(name)) from error
    return None


def _zip_members(archive: zipfile.ZipFile, name: PurePosixPath, scratch: Scratch, limits: Limits) -> list[Member]:
    entries = archive.infolist()
    if len(entries) > limits.max_files:
        raise too_large(str(name), f"holds {len(entries):,} files", "max_files", limits, FEWER_FILES)
    # zipfile never yields more than an entry declares, so this sum is a true bound.
    _check_unpacked(name, sum(entry.file_size for entry in entries), "unpacks to", limits)
    members = []
    for entry in entries:
        inner = _inner_path(name, entry.filename, stat.S_ISLNK(entry.external_attr >> 16))
        if entry.flag_bits & 1:
            raise unreadable(str(name), "is encrypted", "zip it again without a password")
        if not entry.filename.endswith("/") and not any(map(is_hidden, inner.parts)):
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others inflate without bound
                raise unreadable(str(name), "uses an unusual compression", "zip it again with the default, Deflate")
            with archive.open(entry) as file:
                head = file.read(HEAD_BYTES)
            fetch = partial(_unpack, partial(archive.open, entry), name, scratch)
            members.append(Member(name / inner, entry.file_size, head, fetch))
    return members


class _Metered:
    """A file that yields only `allowance` bytes, as tarfile reads a header into memory whatever size it declares."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self.allowance: float = _MAX_TAR_HEADER
        self.last = b""

    def read(self, size: int) -> bytes:
        self.allowance -= size
        if size < 0 or self.allowance < 0:
            raise tarfile.ReadError("oversized header")
        self.last = self._file.read(size)
        return self.last


def _holds_a_tar(path: Path) -> bool:
    with gzip.open(path) as file:
        return format_of(file.read(HEAD_BYTES)) == "TAR"


def _tar_members(file: _Metered, name: PurePosixPath, scratch: Scratch, limits: Limits, at_once: bool) -> list[Member]:
    """A compressed tar can only be read forwards, so its members are unpacked `at_once`."""
    members: dict[PurePosixPath, Member] = {}  # a later entry replaces an earlier one, as it does for tar itself
    size = 0
    try:
        archive = tarfile.TarFile(fileobj=cast(Any, file))
        for count, entry in enumerate(archive, 1):
            if count > limits.max_files:
                raise too_large(str(name), "holds too many files", "max_files", limits, FEWER_FILES)
            inner = _inner_path(name, printable(entry.name), not (entry.isfile() or entry.isdir()))
            if entry.size < 0 or entry.issparse():
                raise unreadable(str(name), "has a sparse or malformed entry", "pack the band files again")
            size += entry.size
            _check_unpacked(name, size, "unpacks to at least", limits)
            file.allowance = float("inf")
            if entry.isfile() and not any(map(is_hidden, inner.parts)):
                packed = cast(Callable[[], IO[bytes]], partial(archive.extractfile, entry))
                fetch: Callable[[], Path] = partial(_unpack, packed, name, scratch)
                if at_once:
                    fetch = partial(Path, fetch())
                with fetch().open("rb") if at_once else packed() as content:
                    members[inner] = Member(name / inner, entry.size, content.read(HEAD_BYTES), fetch)
            file.allowance = _MAX_TAR_HEADER
    except SatQueryError:
        raise
    except (IndexError, ValueError) as error:
        raise damage_error(str(name)) from error
    if file.last != bytes(tarfile.BLOCKSIZE):  # tarfile takes a broken header for the end
        raise damage_error(str(name))
    file.allowance = float("inf")
    file.read(MEGABYTE)  # gzip checks its sum only at the end
    return list(members.values())


def _inner_path(archive: PurePosixPath, entry: str, is_link: bool) -> PurePosixPath:
    inner = PurePosixPath(entry.replace("\\", "/"))
    if re.match(r"/|[A-Za-z]:", str(inner)) or ".." in inner.parts or is_link:
        raise unreadable(str(archive), "has an entry that leads outside its folder", "zip the band files again")
    return inner


def _check_unpacked(name: PurePosixPath, size: int, verb: str, limits: Limits) -> None:
    if size > limits.max_unpacked_mb * MEGABYTE:
        raise too_large(str(name), f"{verb} {-(-size // MEGABYTE):,} MB", "max_unpacked_mb", limits, FEWER_FILES)


def _unpack(open_entry: Callable[[], IO[bytes]], name: PurePosixPath, scratch: Scratch) -> Path:
    try:
        target = scratch.new_path()
        with open_entry() as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked, MEGABYTE)
    except _BROKEN as error:
        raise damage_error(str(name)) from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise SatQueryError(
            "unwritable_output",
            f"{name} cannot be unpacked ({error.strerror}); free some space, or set TMPDIR to a larger disk.",
        ) from error
    return target


class Files(dict[Path, PurePosixPath]):
    """Every file of an image with its name in messages, and what to take from those that hold several images."""

    choice = Choice()


def list_files(source: Source, limits: Limits) -> Files:
    files = Files()
    files.choice = Choice(source.variable or (), source.date)
    for given in source.paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - resolve() would swap a link's name for its target's
        name = printable(path.name)
        if path.is_dir():
            for file in _walk(path):
                files[file] = PurePosixPath(name, printable(file.relative_to(path).as_posix()))
                if len(files) > limits.max_files:
                    break
        elif path.is_file():
            files[path] = PurePosixPath(name)
        else:
            cause = "is not a regular file" if path.exists() else "does not exist"
            raise unreadable(printable(str(given)), cause, "check the path")
        if len(files) > limits.max_files:
            raise too_large(source.title, "holds too many files", "max_files", limits, FEWER_FILES)
    return files


@contextmanager
def members_of(files: Files, scratch: Scratch, limits: Limits) -> Iterator[list[Member]]:
    """The files, with each archive that the user named replaced by its contents."""
    members: list[Member] = []
    with ExitStack() as archives:
        for path, name in files.items():
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
            chosen = len(name.parts) == 1
            packed = archive_members(path, name, head, scratch, limits, archives) if chosen else None
            members += (
                [Member(name, path.stat().st_size, head, partial(Path, path), chosen)] if packed is None else packed
            )
        yield [replace(member, choice=files.choice) for member in members]


def _walk(folder: Path) -> Iterator[Path]:
    inside = folder.resolve()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        for name in sorted(names):
            path = Path(parent, name)
            if not is_hidden(name) and path.is_file() and path.resolve().is_relative_to(inside):
                yield path
