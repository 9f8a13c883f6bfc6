"""Public exports as they are supplied, with identifiers and a rare concept planted in them."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
import pytest

from tests.support.events import deidentified

# A clinician, a clinic's phone or a day is shared by many people, so being rare is not what removes these.
SHARED = ["Dr. Quillfeather", "617-555-0142", "2013-11-17", "20131117", "41 Larkspur Road", "Maria Garcia"]
OWN = ["Zelda Thistlewood", "MRN-8841207", "6175550199", "90417", "she rang her sister Odalys about the results"]
RARE = "98765432"


class Export(NamedTuple):
    source: str
    people: str
    key: str
    births: Callable
    clinical: dict
    """For each table: its column for the person, the date, the code and the value, and its other concept columns."""


EXPORTS = {
    "omop_gibleed": Export(
        "omop",
        "person",
        "person_id",
        lambda people: pd.to_datetime(people["birth_datetime"]),
        {
            f"{kind}{ending}": ("person_id", date, f"{kind}_concept_id", value, [f"{kind}_source_value"])
            for kind, ending, date, value in [
                ("condition", "_occurrence", "condition_start_date", None),
                ("drug", "_exposure", "drug_exposure_start_date", "days_supply"),
                ("procedure", "_occurrence", "procedure_date", None),
                ("measurement", "", "measurement_date", "value_as_number"),
                ("observation", "", "observation_date", None),
            ]
        },
    ),
    "synthea_us_r4_615": Export(
        "synthea",
        "patients",
        "id",
        lambda people: pd.to_datetime(people["birthdate"]),
        {
            "conditions": ("patient", "start", "code", None, ["description"]),
            "medications": ("patient", "start", "code", None, ["description", "reasoncode", "reasondescription"]),
            "observations": ("patient", "date", "code", "value", ["description"]),
        },
    ),
    "mimic_iv_demo": Export(
        "events",
        "patients",
        "subject_id",
        lambda people: pd.to_datetime(
            (people["anchor_year"].astype(int) - people["anchor_age"].astype(int)).astype(str)
        ),
        {
            "diagnoses_icd": ("subject_id", None, "icd_code", None, []),
            "prescriptions": ("subject_id", "starttime", "drug", "dose_val_rx", ["ndc", "gsn", "formulary_drug_cd"]),
            "labevents": ("subject_id", "charttime", "itemid", "valuenum", []),
            "omr": ("subject_id", "chartdate", "result_name", "result_value", []),
        },
    ),
}


def as_text(column):
    numbers = pd.to_numeric(column, errors="coerce").astype(float).round(6)
    return numbers.astype(str).where(numbers.notna(), column.astype(str).str.strip()).fillna("")


def adult_rows(export, source, name):
    key, date, *_ = export.clinical[name]
    people, rows = source[export.people], source[name]
    born = rows[key].map(export.births(people).set_axis(people[export.key]))
    return rows[pd.to_datetime(rows[date].str[:10]) >= born + pd.DateOffset(years=18)] if date else rows


def planted(export, source, name):
    key, _, code, _, others = export.clinical[name]
    some = adult_rows(export, source, name).drop_duplicates(key, keep="last")[:15]
    typed = ("_id", "date", "time", "start", "stop", "version")
    texts = [column for column in some if column not in (key, "encounter") and not column.endswith(typed)]
    texts = [column for column in texts if column.endswith("value") or not some[column].str.fullmatch(r"[\d.]+").any()]
    rows = [some.assign(**dict.fromkeys([*texts, "remark"], text)) for text in SHARED]
    rows += [some[:1].assign(**dict.fromkeys([*texts, "remark"], text)) for text in OWN]
    return pd.concat([source[name], *rows, *[some[:10].assign(**dict.fromkeys([code, *others], RARE))] * 3])


@pytest.fixture(scope="module", params=EXPORTS)
def run(request, real_data, tmp_path_factory):
    export, folder = EXPORTS[request.param], tmp_path_factory.mktemp("export")
    source = {
        file.name.split(".")[0].lower(): pd.read_csv(file, dtype=str).rename(columns=str.lower)
        for file in (real_data.parent / "events" / request.param).glob("*.csv.gz")
    }
    given = source | {name: planted(export, source, name) for name in export.clinical}
    for name, column in {"concept": "concept_id", "d_labitems": "itemid", "d_icd_diagnoses": "icd_code"}.items():
        if name in given:
            given[name] = pd.concat([given[name], given[name].assign(**{column: RARE})[:9]])
    for name, table in given.items():
        if export.source == "omop":
            table.to_parquet(folder / f"{name}.parquet", index=False)
        else:
            table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "LICENSE.txt").write_text('Some words,\nin "no, table\n')
    return export, source, *deidentified(folder, export.source, mapping="mimic_iv")


def test_adults_keep_their_rows_codes_and_values(run):
    export, source, tables, crosswalk, _ = run
    real = crosswalk[crosswalk["column"] == export.key].set_index("dummy")["real"]
    found = []
    for name, (key, _, code, value, _) in export.clinical.items():
        columns, adults = [key, code, *filter(None, [value])], adult_rows(export, source, name)
        common = adults[adults.groupby(code)[key].transform("nunique") >= 11]
        wanted = common[columns].apply(as_text).value_counts()
        kept = tables[name].assign(**{key: tables[name][key].map(real)})[columns].apply(as_text).value_counts()
        found.append((name, len(adults), len(common), wanted.clip(upper=kept.reindex(wanted.index).fillna(0)).sum()))
        # There are no children's rows: at most the planted ones have been added.
        assert 0.95 * len(adults) < len(tables[name]) <= len(adults) + 15 * len(SHARED) + len(OWN) + 30
    found = pd.DataFrame(found, columns=["table", "adults", "common", "intact"]).set_index("table")
    print(found, found.sum(), sep="\n")  # the figures of docs/privacy.md, with pytest -s
    assert (found["intact"] > 0.95 * found["common"]).all()


def test_no_identifier_or_rare_concept_is_left(run):
    export, source, tables, *_ = run
    ids = source[export.people][export.key]
    secrets = set(as_text(pd.Series([*SHARED, *OWN, RARE, *ids[ids.str.len() > 6]])))
    for name, table in tables.items():
        for column in table.columns[~table.columns.str.endswith("_minutes")]:
            assert secrets.isdisjoint(as_text(table[column].drop_duplicates())), (name, column)
            assert table[column].dtype.kind != "M", (name, column)
    for name, (key, _, code, _, others) in export.clinical.items():
        for column in tables[name].columns.intersection([code, *others]):
            assert tables[name].groupby(column)[key].nunique().drop("Other", errors="ignore").min() >= 11
    assert "gap_days" not in tables.get("drug_era", [])  # GiBleed's holds the era's end, as days since 1970
