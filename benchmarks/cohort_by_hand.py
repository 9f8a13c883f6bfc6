"""The simulator's cohort in plain SQL, for cohort_speed.

It uses all that is known of these data: one spell each, one code system, no units, at most one lab of a kind a day.
"""

from pathlib import Path

import duckdb
import pandas as pd

from causal_phantom.cohort.definitions import CodeSet
from causal_phantom.cohort.settings import Protocol
from causal_phantom.kedro_ext.parameters import Parameters

_QUERY = """
create temp table sbp as
select patient_id, date::date as date, avg(distinct value) as value from labs
where code = '8480-6' and value between 40 and 300 group by all;

create temp table entries as
select patient_id, min(date) as zero, min(least("end", death_date))::date as last_date
from sbp join enrolment using (patient_id) join patients using (patient_id)
where value >= 130 and date between start::date + 365 and least("end", death_date) group by all;

create temp table taken as
select patient_id, drug, date::date - zero as day
from fills join products using (code) join entries using (patient_id) where date <= last_date;

create temp table eligible as
with history as (
    select patient_id, bit_or(if(date::date < zero - 280, bits & ~{pregnancy}, bits)) as bits
    from diagnoses join conditions using (code) join entries using (patient_id) where date <= zero group by all
), regimens as (
    select patient_id, min(day) < 0 as treated_before, max(day) filter (day between -365 and -1) as prior_day,
        min(drug) filter (day between 0 and 30) as drug, max(drug) filter (day between 0 and 30) as other
    from taken group by all
), pressures as (
    select patient_id, zero, any_value(value) filter (date = zero) as before,
        arg_min(value, 2 * abs(date - zero - 90) + (date - zero > 90)::int) filter (date > zero) as after,
        arg_min(date, 2 * abs(date - zero - 90) + (date - zero > 90)::int) filter (date > zero) as after_date
    from sbp join entries using (patient_id)
    where date = zero or (date - zero between 31 and 365 and date <= last_date) group by all
), met as (
    select * exclude (bits), coalesce(bits, 0) as bits, datesub('year', birth_date::date, zero)
        - (month(birth_date) = 2 and day(birth_date) = 29 and month(zero) = 2 and day(zero) = 28
            and day(last_day(zero)) = 28)::int as age
    from pressures join patients using (patient_id)
    left join history using (patient_id) left join regimens using (patient_id)
    where after is not null and drug is not distinct from other and (bits & 1 = 1 or treated_before)
        and coalesce(bits, 0) & {excluded} = 0
)
select * from met where age between 18 and 85;

with top as (select drug from eligible where drug is not null group by all order by count(*) desc, drug limit 10),
kept as (select * from eligible where drug is null or drug in (from top)),
later as (
    select patient_id, min(t.drug) filter (day = prior_day) as prior, max(t.drug) filter (day = prior_day) as prior_too,
        count(distinct day) filter (day between 0 and 365 and t.drug = k.drug) - 1 as refills,
        bool_or(day between 0 and 365 and t.drug is distinct from k.drug) as changed
    from taken t join kept k using (patient_id) group by all
), results as (
    select patient_id, {results} from labs join tests using (code) join kept using (patient_id)
    where date::date between zero - 365 and zero and value between low and high group by all
)
select patient_id, zero::timestamp as index_date, before as sbp_before, zero::timestamp as sbp_before_date,
    after as sbp_after, after_date::timestamp as sbp_after_date, coalesce({names}[drug], 'none') as drug,
    case when prior is null then 'none' when prior = prior_too then {names}[prior] else 'combination' end as prior_drug,
    greatest(refills, 0)::short as refills, coalesce(changed, false)::tinyint as regimen_changed,
    age, sex, race, ethnicity, zip, results.* exclude (patient_id), {charlson}, {flags}, areas.* exclude (zip)
from kept left join later using (patient_id) left join results using (patient_id) left join areas using (zip)
order by patient_id
"""


def _has(codes: CodeSet, code: str) -> bool:
    spans = (entry.replace(".", "").partition("-") for entry in codes.icd10)
    plain = code.replace(".", "")
    return any(
        first <= plain[: len(first)] and plain[: len(last or first)] <= (last or first) for first, _, last in spans
    )


def cohort_by_hand(folder: Path, given: Parameters) -> pd.DataFrame:
    protocol = Protocol.of(given.cohort, given.codes)
    sql = duckdb.connect(config={"memory_limit": given.events.memory, "temp_directory": str(folder / "spill")})
    sql.execute("set enable_progress_bar = false; set preserve_insertion_order = false")
    for path in folder.glob("*.parquet"):
        sql.read_parquet(str(path)).to_view(path.stem)
    seen = {name: sql.table(name)["code"].distinct().df()["code"].tolist() for name in ("diagnoses", "fills", "labs")}
    bit = {name: 1 << position for position, name in enumerate(protocol.diagnoses)}
    labs = [
        (name, lab) for name, lab in protocol.measurements.items() if name != "sbp" and lab.loinc[0] in seen["labs"]
    ]
    lookups = {
        "conditions": [
            {"code": code, "bits": sum(bit[name] for name, codes in protocol.diagnoses.items() if _has(codes, code))}
            for code in seen["diagnoses"]
        ],
        "products": [
            {"code": code, "drug": number}
            for code in seen["fills"]
            for number, drug in enumerate(protocol.drugs, start=1)
            if drug in code.split()
        ],
        "tests": [
            {"code": lab.loinc[0], "test": number, "low": lab.possible[0], "high": lab.possible[1]}
            for number, (_, lab) in enumerate(labs)
        ],
    }
    for name, rows in lookups.items():
        sql.from_df(pd.DataFrame(rows)).to_table(name)
    flag = {name: f"(bits & {bit[name]} > 0)::tinyint" for name in protocol.comorbidities}
    weights = [
        f"{its.weight} * {flag[name]} * (1 - {flag.get(its.superseded_by, 0)})"
        for name, its in protocol.comorbidities.items()
    ]
    query = _QUERY.format(
        pregnancy=bit["excluded_pregnancy"],
        excluded=sum(bit[f"excluded_{name}"] for name in protocol.exclusions),
        results=", ".join(
            f"any_value(value) filter (test = {number}) as {name}" for number, (name, _) in enumerate(labs)
        ),
        names=list(protocol.drugs),
        charlson=f"{' + '.join(weights)} as charlson_index",
        flags=", ".join(f"{held} as {name}" for name, held in flag.items()),
    )
    return sql.execute(query).to_arrow_table().to_pandas(split_blocks=True, self_destruct=True)
