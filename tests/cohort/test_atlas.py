import json
import sys

import pandas as pd
import pytest

from causal_phantom.cohort.new_user.atlas import atlas_cohort, omop_tables
from causal_phantom.core.errors import InputError
from causal_phantom.sources.events.engines import open_engine
from causal_phantom.sources.settings import EventSettings, Login
from causal_phantom.sources.snapshot import write_tables

pytest.importorskip("circe", reason="The extra atlas is not installed")
DRUG, PILL, OTHER_DRUG, ULCER = 10, 11, 20, 30


def table(columns, *rows):
    """As text, which is how files arrive."""
    return pd.DataFrame([row.split() for row in rows], columns=columns.split())


TABLES = {
    "person": table("person_id year_of_birth gender_concept_id", *(f"{n} 1960 8507" for n in range(1, 6))),
    "observation_period": table(
        "person_id observation_period_start_date observation_period_end_date",
        *(f"{n} 2010-01-01 2020-01-01" for n in range(1, 6)),
    ),
    "drug_exposure": table(
        "drug_exposure_id person_id drug_concept_id drug_exposure_start_date days_supply",
        f"1 1 {PILL} 2015-01-01 30",
        f"2 1 {PILL} 2015-02-10 30",  # within the gap
        f"3 1 {PILL} 2016-01-01 30",
        f"4 2 {DRUG} 2012-06-01 10",
        f"5 3 {OTHER_DRUG} 2015-01-01 30",
        f"6 4 {PILL} 2015-01-01 30",  # after an ulcer
        f"7 5 {PILL} 2009-01-01 30",  # before observation
    ),
    "condition_occurrence": table(
        "condition_occurrence_id person_id condition_concept_id condition_start_date",
        f"1 4 {ULCER} 2014-01-01",
        f"2 2 {ULCER} 2014-01-01",
    ),
    "concept": table("concept_id", *map(str, (DRUG, PILL, OTHER_DRUG, ULCER))).assign(invalid_reason=""),
    "concept_ancestor": table("ancestor_concept_id descendant_concept_id", f"{DRUG} {PILL}"),
}


def concept_set(number, concept):
    described = {"CONCEPT_ID": concept, "CONCEPT_NAME": "a name", "STANDARD_CONCEPT_CAPTION": "Standard"}
    return {
        "id": number,
        "name": "a set",
        "expression": {"items": [{"concept": described, "includeDescendants": True}]},
    }


def users(**criterion):
    no_ulcer = {
        "Criteria": {"ConditionOccurrence": {"CodesetId": 1}},
        "StartWindow": {"Start": {"Coeff": -1}, "End": {"Days": 0, "Coeff": 1}, "UseEventEnd": False},
        "Occurrence": {"Type": 0, "Count": 0},
    }
    group = {"Type": "ALL", "CriteriaList": [no_ulcer], "DemographicCriteriaList": [], "Groups": []}
    return {
        "cdmVersionRange": ">=5.0.0",
        "ConceptSets": [concept_set(0, DRUG), concept_set(1, ULCER)],
        "PrimaryCriteria": {
            "CriteriaList": [{"DrugExposure": {"CodesetId": 0, "First": True, **criterion}}],
            "ObservationWindow": {"PriorDays": 365, "PostDays": 0},
            "PrimaryCriteriaLimit": {"Type": "First"},
        },
        "QualifiedLimit": {"Type": "First"},
        "ExpressionLimit": {"Type": "First"},
        "InclusionRules": [{"name": "No ulcer", "expression": group}],
        "EndStrategy": {"CustomEra": {"DrugCodesetId": 0, "GapDays": 30, "Offset": 0}},
        "CensoringCriteria": [],
        "CollapseSettings": {"CollapseType": "ERA", "EraPad": 0},
        "CensorWindow": {},
    }


@pytest.fixture
def run(request, tmp_path):
    def run(definition, engine="duckdb", tables=TABLES):
        path = tmp_path / "cohort.json"
        path.write_text(json.dumps(definition))
        if engine == "postgres":
            server = request.getfixturevalue("postgres")
            settings, folder = EventSettings(engine=engine, namespace=server.load(tables)), None
        else:
            settings, folder = EventSettings(engine=engine), tmp_path
            write_tables([tables], folder)
        with open_engine(settings, folder, lambda: Login(**server.entry)) as opened:
            return sorted(opened.frame(atlas_cohort(opened, path)).astype(str).agg(" ".join, axis=1))

    return run


@pytest.mark.parametrize("name", ["duckdb", "postgres"])
def test_descendants_inclusion_rules_and_eras_are_followed(run, name):
    assert run(users(), name) == ["1 2015-01-01 2015-03-12", "2 2012-06-01 2012-06-11"]


def test_the_tables_of_a_definition_are_known(tmp_path):
    (path := tmp_path / "cohort.json").write_text(json.dumps(users()))
    assert omop_tables(path) == set(TABLES) - {"person"}


@pytest.mark.parametrize(
    ("definition", "message"),
    [(users(Flavour="mint"), "cannot be run: Flavour"), ([1], "not the JSON of an ATLAS"), ({}, "primary criterion")],
)
def test_a_definition_that_is_not_understood_is_refused(run, definition, message):
    with pytest.raises(InputError, match=message):
        run(definition)


def test_a_missing_table_is_named(run):
    with pytest.raises(InputError, match="needs the OMOP table 'concept_ancestor'"):
        run(users(), tables={name: rows for name, rows in TABLES.items() if name != "concept_ancestor"})


def test_the_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "circe.api", None)
    with pytest.raises(InputError, match=r"\[atlas\]"):
        run(users())
