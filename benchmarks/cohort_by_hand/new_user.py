"""The demo study of the design new_user, on simulate_new_users."""

import numpy as np
import pandas as pd

from benchmarks.cohort_by_hand.source import AGE, Outputs, Source, first_unmet, has_icd10
from causal_phantom.kedro_ext.parameters import Parameters

_DOMAINS = {"diagnoses": "condition", "fills": "drug", "procedures": "procedure"}
_CRITERIA = [
    *("zero between start and last_date", "zero - start >= 365", "arm = other_arm", "age between 18 and 85"),
    *("first_1 <= zero", "(first_2 <= zero) is not true", "(first_0 < zero) is not true"),
]
# The code sets of diagnoses are numbered: the outcome, the indication, the exclusion, then the negative controls.
# A day and an arm share one number, so that a plain minimum finds the first day's lowest arm, and another its highest.
_CANDIDATES = """
create temp table candidates as
with uses as (
    select patient_id, (date::date - date '1970-01-01')::int * 4 as day, arm from fills join fills_codes using (code)
), starts as (
    select patient_id, min(day + arm) as lowest, min(day + 3 - arm) as highest from uses group by all
), firsts as (
    select patient_id, {firsts} from diagnoses join diagnoses_codes using (code) group by all
), known as (
    select *, date '1970-01-01' + lowest // 4 as zero, lowest % 4 as arm, 3 - highest % 4 as other_arm,
        least(stop, death) as last_date, ({age})::int as age
    from starts join people using (patient_id) left join firsts using (patient_id)
)
select patient_id, zero, arm, age, least(last_date, zero + 730) as last_date, death, columns('first_'),
    ({fails})::tinyint as fails
from known;

create temp table kept as
select *, (row_number() over (order by patient_id) - 1)::int as place
from (select patient_id, zero, arm from candidates where fails is null)
"""
_COHORT = """
select patient_id, zero::timestamp as index_date, {arms}[arm + 1] as treatment, {endings},
    year(zero) as index_year, age, sex
from candidates join patients using (patient_id) where fails is null
"""
_CLAIMS = """
select place, covariate + (date::date >= zero - 30)::short as covariate
from {table} join covariates using (code) join kept using (patient_id) where date::date between zero - 365 and zero
"""


def by_hand(source: Source, given: Parameters) -> Outputs:
    settings, definitions = given.cohort, given.cohort.definitions()
    conditions = {name: codes for name, codes in definitions.items() if codes.domain == "condition"}
    covariates = {}
    for table in _DOMAINS:
        codes = source.frame(f"select code, name, count(*) as rows from {table} group by all")
        sets, number = {}, {}
        if table == "diagnoses":
            sets = {name: [has_icd10(its, code) for code in codes["code"]] for name, its in conditions.items()}
            number = {"code_set": np.argmax(list(sets.values()), axis=0).astype("int8")}
        elif table == "fills":
            sets = {f"arms.{name}": (codes["code"] == name).tolist() for name in settings.arms}
            number = {"arm": np.argmax(list(sets.values()), axis=0).astype("int8")}
        source.match(table, codes, sets, **number)
        barred = {name: held for name, held in sets.items() if not name.startswith(("indication", "exclusions"))}
        covariates[table] = codes[~pd.DataFrame(barred, codes.index).any(axis=1)]

    firsts = ", ".join(f"min(if(code_set = {n}, date::date, null)) as first_{n}" for n in range(len(conditions)))
    source.sql.execute(_CANDIDATES.format(firsts=firsts, age=AGE, fails=first_unmet(_CRITERIA)))
    outcomes = {0: ""} | {n: f"negative_control_{name}_" for n, name in enumerate(settings.negative_controls, 3)}
    endings = ", ".join(_ending(f"first_{number}", prefix) for number, prefix in outcomes.items())
    cohort = source.in_order(_COHORT.format(arms=list(settings.arms), endings=endings))

    flags = {}
    for table, codes in covariates.items():
        flags |= _flags(source, table, codes, len(cohort))
    cohort = pd.concat([cohort, pd.DataFrame(dict(sorted(flags.items())), copy=False)], axis=1)
    control = list(settings.arms).index(settings.control)
    return source.outputs(cohort, source.removed(1 + len(_CRITERIA)), f"arm = {control}")


def _ending(first: str, prefix: str) -> str:
    return f"""
        if({first} < zero, null, least({first}, last_date) - zero) as {prefix}time,
        case when {first} < zero then null when {first} <= last_date then 1 when death <= last_date then 2 else 0 end
            as {prefix}event"""


def _flags(source: Source, table: str, codes: pd.DataFrame, people: int) -> dict[str, np.ndarray]:
    """Setting each claim's cell in an array is many times faster than a pivot in SQL, and needs no grouping."""
    source.sql.register("covariates", codes[["code"]].assign(covariate=2 * np.arange(len(codes), dtype="int16")))
    cells = np.zeros((2 * len(codes), people), np.int8)
    for claims in source.sql.execute(_CLAIMS.format(table=table)).to_arrow_reader():
        covariate, place = claims["covariate"].to_numpy(), claims["place"].to_numpy()
        cells[covariate, place] = cells[covariate & ~1, place] = 1  # the month is part of the year
    names = (
        f"{_DOMAINS[table]}_{window}_{name.replace(' ', '_')}" for name in codes["name"] for window in ("year", "month")
    )
    return {name: held for name, held in zip(names, cells, strict=True) if np.count_nonzero(held) >= 0.001 * people}
