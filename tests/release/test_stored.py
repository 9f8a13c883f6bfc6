"""What format 1 wrote must open in every later version. Never make the files in format_1/ anew."""

import importlib
import json
import lzma
import pkgutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from causal_phantom import InputError, encoding, generators, load_generator, load_release, make_generator, outcomes
from causal_phantom.encoding.encoder import TableEncoder
from causal_phantom.generators.gans.adsgan import AdsGan
from causal_phantom.generators.likelihood.schedule import Schedule
from causal_phantom.generators.registry import GENERATORS
from causal_phantom.outcomes.folds import Network
from causal_phantom.outcomes.model import OutcomeModel

STORED = Path(__file__).with_name("format_1")
MODELS = STORED / "models"
LABELS = sorted(path.name.split(".")[0] for path in MODELS.glob("*.xz"))
DRAWN = 20_000
# In standard errors. Each model has about a thousand shares, and chance takes one this far once in 25,000 runs.
LARGEST_GAP = 5.5
# The first two define the format. The last changes only the order of sums, and with it their last bits.
NOT_FOR_TUNING = {"MODEL_FORMAT", "FEATURES_PER_SCORE", "_BLOCK"}


def test_a_release_opens_and_scores():
    release = load_release(STORED / "release")
    written = pd.read_csv(STORED / "release/effects.csv")
    pd.testing.assert_frame_equal(release.effects, written)
    assert release.patients.shape == (100, 9)
    assert [(its.scenario, len(its.truth)) for its in release.replicates()] == [("confounded", 100)]
    assert release.score(written.assign(estimate=written["ate"] + 1))["bias"].item() == pytest.approx(1)


@pytest.mark.parametrize("name", ["adsgan", "autoregressive", "wgan"])
def test_a_model_still_makes_its_patients(name):
    made = load_generator(STORED / f"{name}.safetensors").sample(2000, seed=0)
    assert list(made) == ["sex", "before", "after"]
    assert made["before"].mean() == pytest.approx(150, abs=3)
    assert made["before"].corr(made["after"]) > 0.35


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(MODELS)
    return importlib.import_module("recipe")


@pytest.fixture
def unpack(tmp_path, recipe):  # the user's generator is imported from the recipe
    def unpacked(label):
        path = tmp_path / f"{label}.safetensors"
        path.write_bytes(lzma.decompress((MODELS / f"{label}.safetensors.xz").read_bytes()))
        return path

    return unpacked


def header_of(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["generator"])


def rewrite(path, header):
    save_file(load_file(path), path, {"generator": json.dumps(header)})


def gap_to_stored(recipe, label, made):
    """The largest gap in any share of rows, single or joint, on the arcsine scale that evens out their errors."""
    stored = np.array(json.loads((MODELS / f"{label}.shares.json").read_text()))
    then, now = (2 * np.arcsin(np.sqrt(shares)) for shares in (stored, recipe.joint_shares(made)))
    return np.abs(now - then).max() / np.sqrt(1 / len(made) + 1 / recipe.REFERENCE_ROWS)


def change_every_constant(monkeypatch, factor):
    """Found by looking, so that a constant added later is covered too. Only the migrations are left alone."""
    packages = (encoding, generators, outcomes)
    names = [
        its.name for package in packages for its in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    for module in [importlib.import_module(name) for name in names if not name.endswith("format_1")]:
        for name, value in list(vars(module).items()):
            if name.isupper() and name not in NOT_FOR_TUNING:
                if isinstance(value, int | float):
                    monkeypatch.setattr(module, name, type(value)(value * factor))
                elif isinstance(value, tuple) and all(isinstance(part, float) for part in value):
                    monkeypatch.setattr(module, name, tuple(part * factor for part in value))
    schedule_of = Schedule.of
    monkeypatch.setattr(Schedule, "of", lambda rows, sparsity: schedule_of(rows, sparsity)._replace(hidden=5))


def test_the_stored_models_cover_every_generator_and_every_kind_of_column(unpack):
    assert set(LABELS) >= {*GENERATORS, "distant", "wide", "own"} - {"private"}  # which format 1 did not have
    state = load_generator(unpack("autoregressive")).state
    encoder, rules = state.encoder, state.inferred
    assert all([encoder.gaps, encoder.lookups, encoder.joint_keys, encoder.relations, encoder.numeric["age"].spikes])
    assert all([rules.ranges, rules.orders, rules.zeros, rules.range_limits])
    assert [group["hidden"] for group in state.architecture["chain"]["groups"]] == [12] * 5
    wide = load_generator(unpack("wide"))
    assert wide.state.architecture["chain"]["groups"][0]["hidden"] < wide.settings.hidden


@pytest.mark.parametrize("label", LABELS)
def test_a_model_draws_the_distribution_that_it_drew_when_saved(recipe, unpack, label):
    made = load_generator(unpack(label), trusted=True).sample(DRAWN, seed=2)
    assert gap_to_stored(recipe, label, made) < LARGEST_GAP
    if label != "independent":  # the control: the same marginals without the relations are told apart
        shuffled = {name: made[name].sample(frac=1, random_state=seed).array for seed, name in enumerate(made)}
        assert gap_to_stored(recipe, label, pd.DataFrame(shuffled)) > 2 * LARGEST_GAP


@pytest.mark.parametrize(
    ("label", "part", "field", "wrong"),
    [
        ("autoregressive", "chain", "tail_gain", 1.0),
        ("adsgan", "chain", "tail_start", 0.5),
        ("distant", "correction", "logit_gain", 2.0),
    ],
)
def test_a_wrong_architecture_would_be_noticed(recipe, unpack, label, part, field, wrong):
    path = unpack(label)
    generator = load_generator(path)
    generator.state.architecture[part][field] = wrong
    generator.save(path)
    assert gap_to_stored(recipe, label, load_generator(path).sample(DRAWN, seed=2)) > LARGEST_GAP


@pytest.mark.parametrize("label", LABELS)
def test_no_tuning_constant_reaches_a_stored_model_of_either_format(unpack, tmp_path, label):
    old, new = unpack(label), tmp_path / "new"
    generator = load_generator(old, trusted=True)
    generator.save(new)
    assert [header_of(path)["format"] for path in (old, new)] == [1, 2]
    expected = generator.sample(300, seed=0)
    for factor in (0.1, 2):
        with pytest.MonkeyPatch.context() as monkeypatch:
            change_every_constant(monkeypatch, factor)
            for path in (old, new):
                pd.testing.assert_frame_equal(load_generator(path, trusted=True).sample(300, seed=0), expected)


@pytest.mark.parametrize("name", [pytest.param("adsgan", marks=pytest.mark.thorough), "autoregressive", "emr_wgan"])
def test_a_model_fitted_under_other_constants_keeps_them(recipe, tmp_path, name):
    table, settings = recipe.varied_table(600), {"steps": 20} | ({} if name == "emr_wgan" else {"sparsity": 1})
    with pytest.MonkeyPatch.context() as monkeypatch:
        change_every_constant(monkeypatch, 2)
        other = make_generator(name, 0, **settings).fit(table)
        other.save(tmp_path / "model")
        expected = other.sample(300, seed=0)
    assert other.state.architecture != make_generator(name, 0, **settings).fit(table).state.architecture
    pd.testing.assert_frame_equal(load_generator(tmp_path / "model").sample(300, seed=0), expected)


def test_a_users_subclass_of_one_of_our_generators_is_migrated(recipe, unpack, monkeypatch):
    monkeypatch.setattr(recipe, "Mine", type("Mine", (AdsGan,), {}), raising=False)
    path = unpack("adsgan")
    expected = load_generator(path).sample(50, seed=0)
    rewrite(path, header_of(path) | {"name": "recipe:Mine"})
    with pytest.raises(InputError, match="trusted=True"):
        load_generator(path)
    pd.testing.assert_frame_equal(load_generator(path, trusted=True).sample(50, seed=0), expected)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"format": 3, "all else": "has changed"}, "model format 3.*Upgrade"),
        ({"format": 1, "name": "adsgan"}, "not a saved generator"),
        ({"format": 2, "name": "adsgan"}, "not a saved generator"),
        ({"name": "adsgan"}, "not a saved generator"),
        ([], "not a saved generator"),
    ],
)
def test_a_header_that_cannot_be_read_is_explained(unpack, header, message):
    path = unpack("independent")
    rewrite(path, header)
    with pytest.raises(InputError, match=message):
        load_generator(path)


def test_the_json_files_of_a_run_keep_their_meaning(monkeypatch):
    change_every_constant(monkeypatch, 2)
    encoder = TableEncoder.model_validate_json((MODELS / "encoder.json").read_text())
    assert encoder.layout.sizes == [2, 16, 2, 2, 4, 2, 6, 2, 2, 2, 2, 40]
    model = OutcomeModel.model_validate_json((MODELS / "outcome_model.json").read_text())
    assignment = Network.model_validate_json((MODELS / "assignment_model.json").read_text())
    patients = pd.read_parquet(MODELS / "outcome_patients.parquet")
    untreated, modifiers = model.parts(patients)
    assert not untreated[:, 1].any()  # one spread for all
    outputs = np.c_[untreated[:, 0], modifiers, assignment(model.features(patients))]
    np.testing.assert_allclose(outputs, json.loads((MODELS / "outcome_outputs.json").read_text()), atol=1e-5)
    assert model.family.noise.quantiles == json.loads((MODELS / "outcome_model.json").read_text())["noise"]["quantiles"]
