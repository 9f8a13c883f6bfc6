import pandas as pd
import pytest

from causal_phantom.core.errors import InputError
from causal_phantom.deidentify.opt_out import remove_opt_outs

IDS = pd.Series(range(100_001), name="person")[lambda ids: (ids < 3000) | (ids == 100_000)]


def removed(tmp_path, content, ids=IDS):
    (tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return ids[remove_opt_outs(ids, str(tmp_path / "list.csv")).touched].tolist()


@pytest.mark.parametrize(
    "content",
    [
        "1042\n2077",
        "person\r\n1042\r\n2077\r\n",
        ",id\n0,1042\n1,2077\n",
        ",0\n0,1042\n1,2077\n",
        ",who\n17,1042\n5,2077\n",
        "0,1042\n1,2077\n",
        "1 1042\n2 2077\n",
        '"","x"\n"1",1042\n"2",2077\n',
        '"x"\n"8" 1042\n"3" 2077\n',
        "person\treason\n8\t1042\tasked\n3\t2077\tasked\n",
        "1042\n2077,asked,by letter\n",
        "Opt-outs 2024\n\nward|Patient ID\n7|1042\n9|2077\n",
        'person\n"1,042"\n2077.0\n',
        "name;person\nZoë;1042\nRenée;2077\n".encode("cp1252"),
        "name\tperson\nZoë\t1042\nRenée\t2077\n".encode("utf-16"),
    ],
)
def test_the_id_column_is_found(tmp_path, content):
    assert removed(tmp_path, content) == [1042, 2077]


def test_low_ids_are_no_row_numbers_when_alone_or_named(tmp_path):
    assert removed(tmp_path, "1\n2\n3\n") == [1, 2, 3]
    assert removed(tmp_path, "person,reason\n1,asked\n2,asked\n") == [1, 2]


def test_ids_match_however_they_were_spelled(tmp_path):
    ids = pd.Series(["0042", "AB7", "420", "100000"], name="id")
    assert removed(tmp_path, '\ufeffid,reason\n42.0,asked\n"ab7"\n\n1e+05', ids) == ["0042", "AB7", "100000"]


@pytest.mark.parametrize("options", [{}, {"header": False, "index": False}])
def test_a_workbook(tmp_path, options):
    pd.DataFrame({"reason": [None, "asked"], "id": [1042, 2077]}).to_excel(tmp_path / "list.xlsx", **options)
    assert IDS[remove_opt_outs(IDS, str(tmp_path / "list.xlsx")).touched].tolist() == [1042, 2077]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("17,1042\n5,2077\n", "Columns 1 and 2"),
        ("id,who\n1,1042\n2,2077\n", "Columns 1 and 2"),
        ("1,asked\n2,asked\n", "row numbers"),
        (",id\n0,8000\n1,8001\n", "right list"),
        ("1042\n1.23457E+11\n", "rounded"),
        ("\n", "empty"),
    ],
)
def test_a_doubtful_list_stops_the_run(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        removed(tmp_path, content)


def test_ids_that_match_nobody_are_counted(tmp_path, caplog):
    removed(tmp_path, "person\n8000\n1042\n8001\n")
    assert "3 ids, of which 2 matched nobody" in caplog.text
