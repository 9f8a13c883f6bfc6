"""How the files beside this one were made, by running it with commit 88ec86d. Never run it again: a later version
would write its own format. The tests import `joint_shares` and `Copula` from here.
"""

import json
import lzma
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import causal_phantom as cp

REFERENCE_ROWS = 100_000


def varied_table(rows=12_500):
    rng = np.random.default_rng(0)
    area = rng.integers(40, size=rows)
    clinic = rng.integers(30, size=rows)
    age = np.minimum(rng.normal(48 + area % 4 * 4, 20).clip(min=1), 85).round()
    female = rng.random(rows) < 0.5
    diabetic = rng.random(rows) < 0.1 + 0.5 * (age > 55)
    height = rng.normal(177 - 13 * female, 7).round()
    weight = (rng.lognormal(4.3 + 0.15 * diabetic, 0.2) * height / 170).round(1)
    tested = rng.random(rows) < 0.3 + 0.6 * diabetic
    start = pd.Timestamp("2018-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    return pd.DataFrame(
        {
            "area": [f"area {code}" for code in area],  # wide, and before the narrow columns
            "region": [f"region {code % 4}" for code in area],  # a lookup
            "beds": [f"beds {code // 2}" for code in clinic],  # with the next, a joint key
            "staff": [f"staff {max(code - 1, 0) // 2 if code < 4 else code // 2}" for code in clinic],
            "sex": np.where(female, "female", "male"),
            "pregnant": female & (rng.random(rows) < 0.2),  # a structural zero
            "smoker": np.where(age >= 20, rng.choice(["never", "former", "current"], rows), "not asked"),
            "diabetic": diabetic,
            "drug": np.array(list("abcdef"))[rng.binomial(5, 0.3 + 0.4 * diabetic)],
            **{f"rare{number}": rng.random(rows) < 0.012 for number in range(3)},
            "age": age,  # a spike at its top code, and a range limit for those asked about smoking
            "height": height,
            "weight": weight,
            "bmi": (weight / (height / 100) ** 2).round(1),  # a relation
            "hba1c": np.where(tested, rng.normal(5.5 + 2 * diabetic + np.sin(age / 8), 0.5).round(1), np.nan),
            "start": start,
            "end": start + pd.to_timedelta(rng.exponential(500, rows).round(), "D"),  # an order
        }
    )


def wide_table(rows=3000, columns=320):
    """Each flag tends to repeat the one before it."""
    rng = np.random.default_rng(0)
    flags = rng.random((rows, columns)) < 0.3
    for column in range(1, columns):
        flags[:, column] = np.where(rng.random(rows) < 0.6, flags[:, column - 1], flags[:, column])
    return pd.DataFrame(flags).add_prefix("flag")


def events(table):
    """Yes-or-no facts about each row: levels, gaps, values over fixed thresholds, and the table's own rules."""
    if "flag0" in table:
        return table.iloc[:, np.r_[0:8, 28:36, 312:320]]
    thresholds = {
        "age": [19, 40, 55, 70, 84],
        "height": [155, 170, 185],
        "weight": [55, 80, 115],
        "bmi": [19, 27, 38],
        "hba1c": [0, 5, 6.5, 8.5],
        "start": pd.to_datetime(["2018-06-01", "2019-09-01"]),
        "end": pd.to_datetime(["2019-06-01", "2021-09-01"]),
    }
    levels = {
        "area": ["area 0", "area 7", "area 39"],
        "region": ["region 0", "region 3"],
        "beds": ["beds 0", "beds 1"],
        "staff": ["staff 0", "staff 1"],
        "sex": ["female"],
        "smoker": ["not asked", "current"],
        "drug": list("abcdef"),
    }
    facts = [table[name] > value for name, values in thresholds.items() for value in values]
    facts += [table[name] == value for name, values in levels.items() for value in values]
    facts += [table[name] for name in ("pregnant", "diabetic", "rare0", "rare1", "rare2")]
    facts += [table["end"] < table["start"], (table["bmi"] - table["weight"] / (table["height"] / 100) ** 2).abs() < 1]
    return pd.concat(facts, axis=1)


def joint_shares(table):
    """For each pair of events, the share of rows with both. The diagonal holds the marginals."""
    held = events(table).to_numpy(float)
    return held.T @ held / len(held)


class Copula(cp.Generator):
    """A user's own generator, which gives its arrays a meaning through the layout alone."""

    name = "recipe:Copula"

    def learn(self, data, rng):
        self.codes, self.covariance = data.codes[:500], np.cov(data.scores.T)

    def draw(self, count, rng):
        scores = rng.multivariate_normal(np.zeros(len(self.covariance)), self.covariance, count)
        return self.state.encoder.layout.blanked(rng.choice(self.codes, count).clip(min=0), scores)

    def arrays(self):
        return {"codes": self.codes, "covariance": self.covariance}

    def restore(self, arrays):
        self.codes, self.covariance = arrays["codes"], arrays["covariance"]


SMALL_GAN = {"steps": 400, "width": 32, "learning_rate": 0.003}
MODELS = {
    "autoregressive": ("autoregressive", {"steps": 400}),
    # So few steps leave the weights unaveraged, and so mostly zero, which compresses well.
    "wide": ("autoregressive", {"steps": 30, "hidden": 40, "sparsity": 2.5, "learning_rate": 0.15}),
    "adsgan": ("adsgan", SMALL_GAN),
    "distant": ("adsgan", SMALL_GAN | {"preset": "distant"}),
    **{name: (name, SMALL_GAN) for name in ("medgan", "medbgan", "wgan", "emr_wgan")},
    "dpgan": ("dpgan", SMALL_GAN | {"epsilon": 50}),
    "independent": ("independent", {}),
    "smote": ("smote", {}),
    "own": ("recipe:Copula", {}),
}


def write_generator(label, folder):
    name, settings = MODELS[label]
    generator = cp.make_generator(name, 0, **settings).fit(wide_table() if label == "wide" else varied_table())
    with tempfile.TemporaryDirectory() as scratch:
        generator.save(Path(scratch, "model"))
        (folder / f"{label}.safetensors.xz").write_bytes(lzma.compress(Path(scratch, "model").read_bytes(), preset=2))
    shares = joint_shares(generator.sample(REFERENCE_ROWS, seed=1))
    (folder / f"{label}.shares.json").write_text(json.dumps(shares.round(5).tolist(), separators=(",", ":")) + "\n")


def write_run_files(folder):
    """The JSON files of a run folder, with what the two networks made of the table's first rows."""
    from support import toy_patients, toy_study

    from causal_phantom.encoding.encoder import TableEncoder
    from causal_phantom.outcomes.folds import NetworkSettings
    from causal_phantom.outcomes.model import fit_outcome_model

    rng = np.random.default_rng(0)
    (folder / "encoder.json").write_text(TableEncoder.fit(varied_table(), rng).model_dump_json() + "\n")
    table = toy_patients(2000).drop(columns="person")
    model = fit_outcome_model(table, toy_study(table), NetworkSettings(hidden=4), rng)
    (folder / "outcome_model.json").write_text(model.model_dump_json() + "\n")
    (folder / "assignment_model.json").write_text(model.propensity.model_dump_json() + "\n")
    patients = table.head(20)
    patients.to_parquet(folder / "outcome_patients.parquet")
    outputs = np.c_[*model.parts(patients), model.propensity(model.space.standard(patients))]
    (folder / "outcome_outputs.json").write_text(json.dumps(outputs.tolist()) + "\n")


if __name__ == "__main__":
    print(cp.__file__)
    for label in sys.argv[1:]:
        if label == "run":
            write_run_files(Path(__file__).parent)
        else:
            write_generator(label, Path(__file__).parent)
