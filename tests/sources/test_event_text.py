import gzip

import pandas as pd
import pytest

from causal_phantom.sources.events.mappings import SourceMapping
from causal_phantom.sources.events.staging import stage_files
from causal_phantom.sources.settings import EventSettings


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("header", [",pid,town", "pid,town"])
def test_event_files_with_row_names_in_any_encoding(tmp_path, header, encoding, suffix):
    data = f"{header}\r\n1,a,Liège\r\n2,b,Gent\r\n".encode(encoding)
    (source := tmp_path / "source").mkdir()
    (source / f"people{suffix}").write_bytes(gzip.compress(data) if suffix.endswith(".gz") else data)
    mapping = SourceMapping.model_validate(
        {"patients": {"table": "people", "patient_id": "pid", "birth_year": "year", "traits": "rest"}}
        | {"diagnoses": [], "fills": [], "labs": []}
    )
    stage_files(EventSettings(path=str(source)), mapping, tmp_path)
    assert pd.read_parquet(tmp_path / "people.parquet").to_dict("list") == {
        "pid": ["a", "b"],
        "town": ["Liège", "Gent"],
    }
