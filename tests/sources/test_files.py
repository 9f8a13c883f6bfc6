import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from causal_phantom.core.errors import InputError
from causal_phantom.sources.files import read_table

CLEAN = """age,sex,bmi,seen,drug
61,male,27.5,2020-01-31,None
48,female,,2020-02-13,aspirin
75,male,31.25,2019-12-01,None
"""


def read(tmp_path, text, **options):
    (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / "table.csv", **options)


def test_a_clean_file_keeps_its_types_and_a_drug_called_none(tmp_path):
    table = read(tmp_path, CLEAN)
    assert table["age"].tolist() == [61, 48, 75]
    assert table["age"].dtype == np.int64
    np.testing.assert_array_equal(table["bmi"], [27.5, np.nan, 31.25])
    assert table["seen"].iloc[0] == pd.Timestamp("2020-01-31")
    assert table["drug"].tolist() == ["None", "aspirin", "None"]


def with_dates(*dates):
    return CLEAN.replace("2020-01-31", dates[0]).replace("2020-02-13", dates[1]).replace("2019-12-01", dates[2])


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="semicolons and decimal commas"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n"), id="byte-order mark and CRLF"),
        pytest.param("Clinic export, January\n\n" + CLEAN, id="title"),
        pytest.param("Clinic export,,,,\n,,,,\n" + CLEAN + ",,,,\n\n", id="padded title and empty rows"),
        pytest.param(CLEAN.replace(",", " , "), id="spaces"),
        pytest.param(CLEAN.replace("75,male", "75,MALE"), id="letter case"),
        *(pytest.param(CLEAN.replace(",,", f",{token},"), id=token) for token in ("NA", ".", "NULL")),
        pytest.param(with_dates("31/01/2020", "13/02/2020", "01/12/2019"), id="day first"),
        pytest.param(with_dates("1/31/2020", "2/13/2020", "12/1/2019"), id="month first"),
        pytest.param(with_dates("31 Jan 2020", "13 Feb 2020", "1 Dec 2019"), id="month names"),
        pytest.param(with_dates("31JAN2020", "13FEB2020", "01DEC2019"), id="SAS dates"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    pd.testing.assert_frame_equal(read(tmp_path, text), read(tmp_path, CLEAN))


def test_gzip(tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv.gz"), read(tmp_path, CLEAN))


def test_negative_numbers_as_accountants_write_them(tmp_path):
    assert read(tmp_path, "id,change\n1,(3.5)\n2,4-\n3,2\n")["change"].tolist() == [-3.5, -4, 2]


def test_codes_keep_their_leading_zeros(tmp_path):
    table = read(tmp_path, "code,zip\n0389,02139\n389,94110\n")
    assert table.to_numpy().tolist() == [["0389", "02139"], ["389", "94110"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_dates("01/02/2020", "03/04/2020", "05/06/2019"), "'seen' could have the day or the month first"),
        (with_dates("2020-01-31", "2020-02-31", "2019-12-01"), "'seen' holds dates, but row 2"),
        ("id;cost\n1;1,234\n2;12\n", "'cost', row 1: the comma"),
        ("id,crp\n" + "".join(f"{i},{i}.5\n" for i in range(9)) + "9,5 mg\n", "'crp' holds numbers, but row 10"),
        ("id,cost\n1,$5\n2,$6.5\n3,$70\n4,$8\n", "'cost' holds numbers, but row 1"),
        ("a,A\n1,2\n", "same name"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "malformed row"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_an_ambiguous_or_broken_file_gets_its_cause_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_excel_with_a_title_and_a_second_sheet(tmp_path):
    clean, path = read(tmp_path, CLEAN), tmp_path / "Table.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        clean.assign(zip=["02139", "94110", "10001"]).to_excel(book, sheet_name="Patients", index=False, startrow=2)
        book.sheets["Patients"]["A1"] = "Clinic export"
        pd.DataFrame({"note": ["confidential"]}).to_excel(book, sheet_name="Notes")
    with pytest.raises(InputError, match=r"several sheets \(Patients, Notes\)"):
        read_table(path)
    table = read_table(path, sheet="patients")
    assert table.pop("zip").iloc[0] == "02139"
    pd.testing.assert_frame_equal(table, clean)


@pytest.mark.parametrize("suffix", [".dta", ".xpt"])
def test_stata_and_sas(tmp_path, suffix):
    clean, path = read(tmp_path, CLEAN), tmp_path / f"table{suffix}"
    if suffix == ".dta":
        labelled = clean.astype({"sex": "category", "drug": object})
        labelled.to_stata(path, write_index=False, convert_dates={"seen": "td"})
    else:
        pyreadstat.write_xport(clean.astype({"sex": object, "drug": object}), path)
    pd.testing.assert_frame_equal(read_table(path), clean)


@pytest.mark.parametrize("suffix", [".xlsx", ".dta", ".sas7bdat", ".xpt", ".parquet", ".csv.gz"])
def test_a_damaged_file(tmp_path, suffix):
    (tmp_path / f"table{suffix}").write_text(CLEAN)
    with pytest.raises(InputError, match="cannot be read, or is damaged"):
        read_table(tmp_path / f"table{suffix}")
