"""Encodings, row names, laboratory results and warehouse types."""

import logging
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from causal_phantom.core.errors import InputError
from causal_phantom.sources.files import read_alike, read_table
from causal_phantom.sources.settings import TableSettings
from causal_phantom.sources.snapshot import user_table

LONG = 2**53 + 1


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "table.csv", **options)

    return read


def listed(column):
    return [None if pd.isna(value) else value for value in column]


@pytest.fixture
def column(read):
    return lambda *cells: listed(read("id\tx\n" + "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells)))["x"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("rows", [0, 20_000])
@pytest.mark.parametrize(("name", "word"), [("ward", "Süd"), ("état", "±µ°€"), ("#", "Œ«É»")])
def test_text_is_decoded_however_late_its_first_accent(read, encoding, rows, name, word):
    table = read(f"{name};n\r\n" + "north;1\r\n" * rows + f"{word};2\r\n", encoding)
    assert table[name].iloc[-1] == word


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_transport_file_in_either_encoding(tmp_path, encoding):
    path, stored = tmp_path / "dm.xpt", "Málaga".encode(encoding)
    pyreadstat.write_xport(pd.DataFrame({"site": ["#" * len(stored), "Leeds"]}, dtype=object), path)
    path.write_bytes(path.read_bytes().replace(b"#" * len(stored), stored))
    assert read_table(path)["site"].tolist() == ["Málaga", "Leeds"]


@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize("form", ["pandas", "excel", "short header", "write.table"])
def test_row_names_are_a_column(tmp_path, form, width, rows):
    frame = pd.DataFrame({f"v{i}": [40 + i, 7, 7][:rows] for i in range(width)}, index=["1", "2", "3"][:rows])
    path = tmp_path / ("t.xlsx" if form == "excel" else "t.csv")
    if form == "excel":
        frame.to_excel(path)
    else:
        options = {"short header": {}, "write.table": {"sep": " ", "quoting": 2}}
        frame.to_csv(path, **({"index_label": False, **options[form]} if form in options else {}))
    assert read_table(path).to_dict("list") == {"column_1": [1, 2, 3][:rows], **frame.to_dict("list")}


@pytest.mark.parametrize("text", ["Export\na,b\n1,5\n2,6\n", ",Export\na,b\n1,5\n2,6\n", "a,b\n1,5,\n2,6,\n"])
def test_titles_and_trailing_separators_are_no_row_names(read, text):
    assert read(text).to_dict("list") == {"a": [1, 2], "b": [5, 6]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,50", "<= 0,1", "1.200,5", "≥90", "NA"], ["0.50", "<= 0.1", "1200.5", "≥90", None]),
        (["1,200.0", "90+", "-", "3"], ["1200.0", "90+", None, "3"]),
        ([*map(str, range(30)), ">30"], [*map(str, range(30)), ">30"]),
        (["<18", "18-40", "65+"], ["<18", "18-40", "65+"]),
        ([*"0123" * 5, "4-6", "7+"], [*"0123" * 5, "4-6", "7+"]),
        (["++", "-", "+/-", "?"], ["++", "-", "+/-", None]),
        (["-", "trace", "2+"], ["-", "trace", "2+"]),
        (["yes", "-", "no"], ["yes", None, "no"]),
        (["Zürich", "Zu\u0308rich", "no", "no", "no."], ["Zürich", "Zürich", "no", "no", "no"]),
        (["20/40", "20/200", "6/6"], ["20/40", "20/200", "6/6"]),
        (["160/25", "80/12", "320/25"], ["160/25", "80/12", "320/25"]),
        ([LONG, "", -LONG], [str(LONG), None, str(-LONG)]),
        (["2018-05-06", "2019-03", "2017"], ["2018-05-06", "2019-03", "2017"]),
        (["1.015", "1.020"], [1.015, 1.02]),
        (["+3", "1e3", ".5", "5."], [3, 1000, 0.5, 5]),
    ],
)
def test_a_column(column, cells, expected):
    assert column(*cells) == expected


@pytest.mark.parametrize("slip", ["12O", "l2", "1..2", "O.5", "07", "O5", "4,5"])
def test_one_slip_names_its_row(column, slip):
    with pytest.raises(InputError, match="'x' holds numbers, but row 41"):
        column(*np.arange(40) * 2.5, slip, "<1", 3)


def test_several_slips_are_no_codes(column):
    with pytest.raises(InputError, match="row 1"):
        column("l35", *range(130, 150), "I40", "O99")


def test_compared_tables_share_the_form_of_censored_results(tmp_path):
    for name, last in (("a", "<0,5"), ("b", "<0,5"), ("c", "2,5")):
        (tmp_path / f"{name}.csv").write_text(f"n;tsh\n1;1,25\n2;{last}\n")
    tables = read_alike(sorted(tmp_path.iterdir()))
    assert [table["tsh"].tolist() for table in tables] == [["1.25", "<0.5"], ["1.25", "<0.5"], ["1.25", "2.5"]]


def test_a_slip_among_flags(column):
    with pytest.raises(InputError, match="row 21"):
        column(*"01" * 10, "O")


@pytest.mark.parametrize(
    "cells", [[*range(4010, 4050), "0389"], [*range(4010, 4050), "V27"], [*range(10, 50), "01", "06", "06"]]
)
def test_codes_are_no_slips(column, cells):
    assert column(*cells) == list(map(str, cells))


@pytest.mark.parametrize(
    ("cell", "other", "expected"),
    [("4.500", "1,5", 4500), ("4.500", "1.5", 4.5), ("4,500", "1.5", 4500), ("4,500", "1,5", 4.5)],
)
def test_the_other_columns_settle_thousands(read, cell, other, expected):
    assert read(f"cells;dose\n{cell};{other}\n980;2\n")["cells"].tolist() == [expected, 980]


@pytest.mark.parametrize("text", ["cells;dose\n4.500;1\n", "cells\ta\tb\n4.500\t1.5\t1,5\n"])
def test_thousands_that_nothing_settles(read, text):
    with pytest.raises(InputError, match="'cells', row 1: the point could mark decimals or thousands"):
        read(text)


def test_a_sheets_numbers_are_never_thousands(tmp_path):
    pd.DataFrame({"gravity": [1.015], "dose": ["1,5"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx").iloc[0].tolist() == [1.015, 1.5]


def test_blood_pressures(read):
    text = "rr,n\n135/85,1\n,2\n98 / 60,3\n" + "110/70,4\n" * 3
    assert {name: listed(half)[:3] for name, half in read(text).items()} == {
        "rr_systolic": [135, None, 98],
        "rr_diastolic": [85, None, 60],
        "n": [1, 2, 3],
    }
    assert "rr" in read(text, lenient=["RR"])
    with pytest.raises(InputError, match="blood pressures, but row 7"):
        read(text + "14O/90,5\n")


def test_changes_to_the_patient_table_are_counted(tmp_path, caplog):
    (path := tmp_path / "t.csv").write_text("arm,y,rr\nold,?,130/80\nold,N/A,140/90\nOLD,,120/70\nnew,4,125/75\n")
    roles = {"treatment": "arm", "control": "old", "outcome": "y"}
    logger = logging.getLogger("causal_phantom.sources.snapshot")
    with caplog.at_level(logging.INFO, logger.name):
        user_table(TableSettings(path=str(path), roles=roles))
    said = [message.split(": ")[1] for message in caplog.messages]
    assert said == ["2 in y", "1 in arm", "rr into rr_systolic and rr_diastolic"]
    with pytest.raises(InputError, match="'rr_systolic' and 'rr_diastolic'"):
        user_table(TableSettings(path=str(path), roles=roles | {"baseline": "RR"}))


def test_warehouse_types(tmp_path):
    columns = {
        "dose": [Decimal("0.35"), None],
        "visits": [Decimal(3), Decimal(4)],
        "code": [LONG, None],
        "key": [Decimal(LONG), None],
        "longer": [Decimal(10**25 + 1), None],
        "age": [50, 60],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    table = read_table(path)
    assert list(table) == list(columns)
    assert [values.iloc[0] for _, values in table.items()] == [0.35, 3, LONG, LONG, str(10**25 + 1), 50]
    assert table.dtypes.astype(str).tolist() == ["float64", "int64", "Int64", "Int64", "str", "int64"]


@pytest.mark.parametrize("value", [[1, 2], {"a": 1}, b"\xff"])
def test_a_nested_column_must_be_dropped(tmp_path, value):
    pd.DataFrame({"Extra": [value], "age": [50]}, index=[7]).to_parquet(path := tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"'Extra' holds .* roles\.drop"):
        read_table(path)
    assert read_table(path, lenient=["extra"])["age"].tolist() == [50]


@pytest.mark.parametrize(
    ("display", "stored", "expected"),
    [
        *((name, 21_989, "2020-03-15") for name in ("%tdDD_Mon_CCYY", "%-td", "%d", "%dCY-N-D")),
        *((name, 21_989, "2020-03-15") for name in ("DATE9.", "MMDDYYS10.", "E8601DA.", "MONYY7.", "YYQ6.")),
        *((name, 21_989 * 86_400 + 60, "2020-03-15 00:01") for name in ("DATETIME20.", "E8601DT19.", "DTDATE9.")),
        ("%tcCCYY-NN-DD", 21_989 * 86_400_000 + 60_000, "2020-03-15 00:01"),
        ("%tw", 60 * 52 + 1, "2020-01-08"),
        ("%tmMon_CCYY", -1, "1959-12-01"),
        ("%tq", 241, "2020-04-01"),
        ("%th", 121, "2020-07-01"),
        ("%ty", 2020, "2020-01-01"),
        *((name, 21_989, None) for name in ("%9.0g", "BEST12.", "DOLLAR8.2")),
    ],
)
def test_display_formats(tmp_path, display, stored, expected):
    write, path = (pyreadstat.write_dta, "t.dta") if display[0] == "%" else (pyreadstat.write_xport, "t.xpt")
    write(pd.DataFrame({"x": [stored, np.nan], "n": [1.0, 2]}), tmp_path / path, variable_format={"x": display})
    assert listed(read_table(tmp_path / path)["x"]) == [pd.Timestamp(expected) if expected else stored, None]


def test_long_codes_in_stata(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"code": [2.0**55 + 8, np.nan]}), tmp_path / "t.dta")
    assert str(read_table(tmp_path / "t.dta")["code"].iloc[0]) == str(2**55 + 8)
