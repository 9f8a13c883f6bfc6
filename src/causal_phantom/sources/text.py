"""Bytes as text, in the encodings that databases and Excel write."""

import unicodedata
from pathlib import Path

import fsspec
from charset_normalizer import from_bytes

from causal_phantom.core.errors import InputError

NOT_TEXT = "'{}' is not UTF-8, UTF-16 or Windows-1252 text. Save it as 'CSV UTF-8'."


def read_bytes(path: Path, most: int = -1) -> bytes:
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    with fsspec.filesystem("file").open(path, "rb", compression=compression) as file:
        return file.read(most)


def as_utf8(data: bytes, file: str) -> bytes:
    """Plain ASCII needs no copy, which matters for a file of a gigabyte."""
    return data if data.isascii() and b"\0" not in data else decode(data, file).encode()


def decode(data: bytes, file: str) -> str:
    # A table is not prose, so the library's scores for language are switched off. It checks every byte all the same.
    match = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(NOT_TEXT.format(file))
    return unicodedata.normalize("NFC", str(match))  # macOS can write an accent apart from its letter
