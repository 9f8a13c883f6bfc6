"""A folder of event files as Parquet, which every engine reads alike. Text stays text, so codes keep their zeros."""

import gzip
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import duckdb
import ibis

from causal_phantom.core.errors import InputError
from causal_phantom.runtime.progress import working
from causal_phantom.sources.cells import MISSING
from causal_phantom.sources.delimited import DELIMITED, find_header
from causal_phantom.sources.events.engines import open_duckdb
from causal_phantom.sources.events.mappings import SourceMapping, spellings
from causal_phantom.sources.events.model import WHOLE_NUMBER
from causal_phantom.sources.events.vocabulary import COLUMNS as VOCABULARY_COLUMNS
from causal_phantom.sources.files import find_tables, read_table, reading
from causal_phantom.sources.settings import EventSettings
from causal_phantom.sources.text import decode, read_bytes

_MOST_DECODED = 2**27
"""Bytes. A larger file comes from a database and not from Excel, and is streamed as UTF-8."""
_NOT_UTF8 = "'{}' is not UTF-8 text, as a file of this size must be."


def stage_files(settings: EventSettings, mapping: SourceMapping, folder: Path, in_full: Collection[str] = ()) -> None:
    """Only mapped columns are copied, so names and addresses stay where they are. Parquet is linked, not copied.

    The tables `in_full` keep every column, mapped or not.
    """
    assert settings.path is not None
    if settings.database_file:
        return  # the tables stay in the database
    wanted: dict[str, set[str]] = defaultdict(set)
    whole = {name for part in mapping.parts() if part.takes_the_rest for name in spellings(part.table)}
    whole |= set(in_full)
    for part in mapping.parts():
        for table in (part.table, *part.join):
            for name in spellings(table):
                wanted[name] |= part.columns()
    for table in filter(None, (mapping.concept, mapping.concept_ancestor)):
        wanted |= dict.fromkeys(spellings(table), VOCABULARY_COLUMNS)

    with open_duckdb(settings, None) as engine, working("Reading the event files"):
        for name, path in find_tables(settings.path).items():
            target, columns = folder / f"{name}.parquet", None if name in whole else wanted.get(name)
            if name not in wanted and name not in whole:
                continue
            if path.is_dir() or path.suffix.lower() == ".parquet":
                target.symlink_to(path.resolve())
            elif path.name.lower().endswith(DELIMITED):
                with _as_utf8(path) as text:
                    _copy_text(engine.connection, text, columns, _id_columns(mapping), target)
            else:
                table_in_memory = read_table(path, typed=False)
                table_in_memory[_chosen(list(table_in_memory), columns)].to_parquet(target, index=False)


def _id_columns(mapping: SourceMapping) -> set[str]:
    named = [column for part in mapping.parts() for field, column in part.fields().items() if field.endswith("_id")]
    named += [column for part in mapping.parts() for column in part.join.values()]
    return {option for column in named for option in spellings(column)}


def _chosen(names: list[str], columns: set[str] | None) -> list[str]:
    """At least one, so that the message about a missing column can come from the reader."""
    return [name for name in names if columns is None or name.strip().lower() in columns] or names[:1]


@contextmanager
def _as_utf8(path: Path) -> Iterator[Path]:
    """The file itself, or a private copy of the same name that lasts while it is read."""
    with reading(path):
        data = read_bytes(path, _MOST_DECODED + 1)
    text = data if len(data) > _MOST_DECODED else decode(data, path.name).encode()
    if data.endswith(text):  # the same, but for a byte-order mark
        del data, text
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder) / path.name
        copy.write_bytes(gzip.compress(text, 1) if path.suffix.lower() == ".gz" else text)
        yield copy


def _copy_text(connection: ibis.BaseBackend, path: Path, columns: set[str] | None, ids: set[str], target: Path) -> None:
    try:
        _copy_rows(connection, path, columns, ids, target)
    except InputError:
        # DuckDB refuses mixed line ends and lines of spaces. They are rare, so only then is the file rewritten.
        with TemporaryDirectory() as folder:
            _copy_rows(connection, _with_tidy_lines(path, Path(folder)), columns, ids, target)


def _with_tidy_lines(path: Path, folder: Path) -> Path:
    """A copy with one kind of line end. Blank lines stay, so that an error's line number holds for the original."""
    copy = folder / path.name
    zipped = path.suffix.lower() == ".gz"
    read: Callable[..., IO[str]] = gzip.open if zipped else open
    write = partial(read, compresslevel=1) if zipped else read
    # Latin-1 passes every byte through as it is.
    with reading(path), read(path, "rt", encoding="latin-1") as lines, write(copy, "wt", encoding="latin-1") as tidy:
        tidy.writelines(line if line.strip(" \t\n") else "\n" for line in lines)
    return copy


def _copy_rows(connection: ibis.BaseBackend, path: Path, columns: set[str] | None, ids: set[str], target: Path) -> None:
    zipped = path.suffix.lower() == ".gz"
    with reading(path), (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig", errors="replace") as lines:
        first = next(lines, "")
        # Athena's vocabulary files have tabs and no quoting, so a name may begin with a quotation mark.
        unquoted = first.lower().startswith(("concept_id\t", "ancestor_concept_id\t"))
        header = find_header([first] if unquoted else chain([first], lines), path.name)
    quote = "" if unquoted else '"'
    try:
        table = connection.read_csv(
            path,
            sep=header.separator,
            skip=header.lines_before,
            header=True,
            columns={f"c{position}": "string" for position in range(len(header.names))},
            auto_detect=False,
            quote=quote,
            escape=quote,
            null_padding=False,
            hive_partitioning=False,
            compression="gzip" if zipped else "none",
        )
        cells = {name: table[header.names.index(name)].strip() for name in _chosen(header.names, columns) if name}
        cells |= {name: cell.re_replace(*WHOLE_NUMBER) for name, cell in cells.items() if name.lower() in ids}
        table = table.select(**{name: cell.lower().isin(MISSING).ifelse(None, cell) for name, cell in cells.items()})
        is_header = ibis.and_(*(table[name].identical_to(name) for name in cells))
        table.filter(ibis.or_(*(table[name].notnull() for name in cells)), ~is_header).to_parquet(target)
    except (duckdb.InvalidInputException, duckdb.ConversionException) as error:
        if "utf-8" in str(error).lower():
            raise InputError(_NOT_UTF8.format(path.name)) from None
        line = re.search(r"Line: (\d+)", str(error))  # the rest of DuckDB's message quotes the row
        place = f", in line {line[1]}" if line else ""
        raise InputError(f"'{path.name}' has a malformed row{place}.") from None
