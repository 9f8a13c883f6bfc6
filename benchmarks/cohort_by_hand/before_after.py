"""The design before_after, as it is shipped, on simulate_claims."""

import numpy as np

from benchmarks.cohort_by_hand.source import AGE, Outputs, Source, first_unmet, has_icd10
from causal_phantom.cohort.settings import Protocol
from causal_phantom.kedro_ext.parameters import Parameters

_LABS_AT_ONCE = 10  # wider groupings outgrow the memory
_CANDIDATES = """
create temp table sbp as
select patient_id, date::date as date, value from labs where code = '8480-6' and value between 40 and 300;

create temp table entries as
select patient_id, min(date) as zero, min(least(stop, death)) as last_date, min(birth_date) as birth_date
from sbp join people using (patient_id)
where value >= 130 and date between start + 365 and least(stop, death) group by all;

create temp table taken as
select patient_id, unnest(drugs) as drug, date::date - zero as day
from fills join fills_codes using (code) join entries using (patient_id) where date::date <= last_date;

create temp table candidates as
with history as (
    select patient_id, bit_or(if(date::date < zero - 280, flags & ~{pregnancy}, flags)) as flags
    from diagnoses join diagnoses_codes using (code) join entries using (patient_id)
    where date::date <= zero group by all
), regimens as (
    select patient_id, min(day) < 0 as treated_before, max(if(day between -365 and -1, day, null)) as prior_day,
        min(if(day between 0 and 30, drug, null)) as drug, max(if(day between 0 and 30, drug, null)) as other
    from taken group by all
), pressures as (
    select patient_id, max(if(date = zero, value, null)) as before,
        arg_min(value, if(date > zero, 2 * abs(date - zero - 90) + (date - zero > 90)::int, null)) as after,
        arg_min(date, if(date > zero, 2 * abs(date - zero - 90) + (date - zero > 90)::int, null)) as after_date
    from sbp join entries using (patient_id)
    where date = zero or (date - zero between 31 and 365 and date <= last_date) group by all
), known as (
    select * exclude (flags, birth_date, last_date), coalesce(flags, 0) as flags, ({age})::int as age
    from entries join pressures using (patient_id)
    left join history using (patient_id) left join regimens using (patient_id)
)
select * exclude (other, treated_before), ({fails})::tinyint as fails from known;

create temp view kept as
from candidates where fails is null and (drug is null or drug in ({{top}}))
"""
_RESULTS = """
create temp table results_{first} as
select patient_id, {results} from labs join labs_codes using (code) join kept using (patient_id)
where code in {codes} and date::date between zero - 365 and zero and value between low and high group by all
"""
_COHORT = """
with later as (
    select patient_id,
        min(if(day = prior_day, t.drug, null)) as prior, max(if(day = prior_day, t.drug, null)) as prior_too,
        count(distinct day) filter (day between 0 and 365 and t.drug = k.drug) - 1 as refills,
        bool_or(day between 0 and 365 and t.drug is distinct from k.drug) as changed
    from taken t join kept k using (patient_id) group by all
)
select patient_id, zero::timestamp as index_date, before as sbp_before, zero::timestamp as sbp_before_date,
    after as sbp_after, after_date::timestamp as sbp_after_date, coalesce({names}[drug], 'none') as drug,
    case when prior is null then 'none' when prior = prior_too then {names}[prior] else 'combination' end as prior_drug,
    greatest(refills, 0)::short as refills, coalesce(changed, false)::tinyint as regimen_changed,
    age, sex, race, ethnicity, zip, {labs}, {charlson} as charlson_index, {flags}, {areas}
from kept join patients using (patient_id) left join later using (patient_id) {results} left join areas using (zip)
"""


def by_hand(source: Source, given: Parameters) -> Outputs:
    protocol = Protocol.of(given.cohort, given.codes)
    bit = {name: 1 << place for place, name in enumerate(protocol.diagnoses)}
    _match_diagnoses_and_fills(source, protocol)
    labs = _match_labs(source, protocol)

    criteria = [
        *("flags & 1 = 1 or treated_before", "age between 18 and 85"),
        *(f"flags & {bit[f'excluded_{name}']} = 0" for name in protocol.exclusions),
        *("before is not null", "drug is not distinct from other", "after is not null"),
    ]
    query = _CANDIDATES.format(pregnancy=bit["excluded_pregnancy"], age=AGE, fails=first_unmet(criteria))
    candidates, _, kept = query.rpartition(";")
    source.sql.execute(candidates)
    sizes = source.sql.execute("""
        select drug, count(*) from candidates where fails is null and drug is not null
        group by all order by count(*) desc, drug""").fetchall()
    source.sql.execute(kept.format(top=", ".join(str(drug) for drug, _ in sizes[:10])))

    batches = {first: list(labs.items())[first : first + _LABS_AT_ONCE] for first in range(0, len(labs), _LABS_AT_ONCE)}
    for first, batch in batches.items():
        results = ", ".join(f"max(if(test = {test}, value, null)) as {name}" for name, (test, _) in batch)
        source.sql.execute(_RESULTS.format(first=first, results=results, codes=tuple(code for _, (_, code) in batch)))
    flag = {name: f"(flags & {bit[name]} > 0)::tinyint" for name in protocol.comorbidities}
    query = _COHORT.format(
        names=list(protocol.drugs),
        labs=", ".join(labs),
        charlson=" + ".join(
            f"{its.weight} * {flag[name]} * (1 - {flag.get(its.superseded_by, 0)})"
            for name, its in protocol.comorbidities.items()
        ),
        flags=", ".join(f"{held} as {name}" for name, held in flag.items()),
        areas=", ".join(f"{name} as area_{name}" for name in source.sql.table("areas").columns if name != "zip"),
        results=" ".join(f"left join results_{first} using (patient_id)" for first in batches),
    )
    removed = [*source.removed(1 + len(criteria)), sum(people for _, people in sizes[10:])]
    return source.outputs(source.in_order(query), removed, "drug is null")


def _match_diagnoses_and_fills(source: Source, protocol: Protocol) -> None:
    codes = source.frame("select code, count(*) as rows from diagnoses group by all")
    sets = {name: [has_icd10(its, code) for code in codes["code"]] for name, its in protocol.diagnoses.items()}
    source.match("diagnoses", codes, sets, flags=(1 << np.arange(len(sets))) @ np.array(list(sets.values())))

    codes = source.frame("select code, count(*) as rows from fills group by all")
    sets = {drug: [drug in code.split() for code in codes["code"]] for drug in protocol.drugs}
    drugs = [(1 + np.flatnonzero(held)).tolist() for held in np.array(list(sets.values())).T]
    source.match("fills", codes, sets, drugs=drugs)


def _match_labs(source: Source, protocol: Protocol) -> dict[str, tuple[int, str]]:
    """Returns the number and the code of each lab that is a covariate."""
    codes = source.frame("""
        select code, count(*) as rows, count(value) as numbers, min(value) as least, max(value) as most
        from labs group by all""")
    labs = list(protocol.measurements.values())
    sets = {name: (codes["code"] == lab.loinc[0]).tolist() for name, lab in protocol.measurements.items()}
    test = np.array(list(sets.values())).argmax(axis=0)
    low, high = np.array([labs[place].possible for place in test]).T
    source.match("labs", codes, sets, test=test.astype("int8"), low=low, high=high)
    source.quality["labs", "No number"] = int((codes["rows"] - codes["numbers"]).sum())
    if doubtful := codes["code"][(codes["least"] < low) | (codes["most"] > high)].tolist():
        query = f"""
            select count(*) as "Impossible value" from labs join labs_codes using (code)
            where code in {tuple(doubtful)} and value not between low and high"""
        source.count("labs", query)
    named = enumerate(protocol.measurements.items())
    return {name: (place, lab.loinc[0]) for place, (name, lab) in named if place and any(sets[name])}
