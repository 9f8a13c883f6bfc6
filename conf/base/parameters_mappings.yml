# Which table and column of a source holds what. See docs/event-data.md.
# Names match in any letter case. "a|b" takes the first that exists, and "a?" may be absent.
mappings:
  plain:
    patients: {table: patients, patient_id: patient_id, birth_date: birth_date, death_date: "death_date?", traits: rest}
    enrolment: {table: "enrolment|enrollment?", patient_id: patient_id, start: start, end: end}
    diagnoses: {table: diagnoses, patient_id: patient_id, date: date, code: code, name: "name?", system_column: "system?"}
    fills: {table: fills, patient_id: patient_id, date: date, code: code, name: "name?", end: "end?", days_supply: "days_supply?"}
    procedures: {table: "procedures?", patient_id: patient_id, date: date, code: code, name: "name?"}
    labs: {table: labs, patient_id: patient_id, date: date, code: code, value: value, unit: "unit?"}
    areas: {table: "areas?", zip: zip}

  omop:
    title: Records in the OMOP common data model
    patients:
      table: person
      join: {"location?": "location_id?"}
      patient_id: person_id
      birth_year: year_of_birth
      birth_month: month_of_birth?
      birth_day: day_of_birth?
      traits: {sex: gender_concept_id, race: "race_concept_id?", ethnicity: "ethnicity_concept_id?", zip: "zip?"}
      translate: # concept 0 is a gap
        sex: {"0": "", "8507": male, "8532": female}
        race: {"0": "", "8527": white, "8516": black, "8515": asian, "8657": native, "8557": pacific islander}
        ethnicity: {"0": "", "38003563": hispanic, "38003564": not hispanic}
    deaths: {table: "death?", patient_id: person_id, date: death_date}
    enrolment:
      table: observation_period
      patient_id: person_id
      start: observation_period_start_date
      end: observation_period_end_date
    diagnoses:
      table: condition_occurrence
      patient_id: person_id
      date: condition_start_date
      concept_id: condition_concept_id
      source_concept_id: condition_source_concept_id?
      code: condition_source_value?
    fills:
      table: drug_exposure
      patient_id: person_id
      date: drug_exposure_start_date
      concept_id: drug_concept_id
      source_concept_id: drug_source_concept_id?
      code: drug_source_value?
      end: drug_exposure_end_date?
      days_supply: days_supply?
    procedures:
      table: procedure_occurrence?
      patient_id: person_id
      date: procedure_date
      concept_id: procedure_concept_id
      source_concept_id: procedure_source_concept_id?
      code: procedure_source_value?
    cohorts:
      table: cohort?
      cohort_id: cohort_definition_id
      patient_id: subject_id
      start: cohort_start_date
      end: cohort_end_date?
    labs:
      table: measurement
      patient_id: person_id
      date: measurement_date
      concept_id: measurement_concept_id
      source_concept_id: measurement_source_concept_id?
      code: measurement_source_value?
      value: value_as_number
      text: value_source_value?
      unit_concept_id: unit_concept_id?
      unit: unit_source_value?
      operator_concept_id: operator_concept_id?
    concept: concept?
    concept_ancestor: concept_ancestor?

  synthea:
    title: Synthea's export of simulated people
    local_diagnosis_dates: true # but its other tables have times in UTC
    patients:
      table: patients
      patient_id: id
      birth_date: birthdate
      death_date: deathdate?
      traits: {sex: gender, race: "race?", ethnicity: "ethnicity?", zip: "zip?"}
    diagnoses: {table: conditions, patient_id: patient, date: start, code: code, name: "description?", system_column: "system?"}
    fills: {table: medications, patient_id: patient, date: start, code: code, system: rxnorm, name: "description?"}
    procedures: {table: "procedures?", patient_id: patient, date: "start|date", code: code, name: "description?"}
    labs: {table: observations, patient_id: patient, date: date, code: code, system: loinc, value: value, unit: "units?"}

  # The worked example: the hosp module of MIMIC-IV 2.2.
  mimic_iv:
    title: MIMIC-IV hospital records
    patients:
      table: patients
      patient_id: subject_id
      age: anchor_age
      age_year: anchor_year
      death_date: dod
      traits: {sex: gender}
    diagnoses:
      table: diagnoses_icd
      join: {admissions: hadm_id} # a diagnosis has no date of its own
      patient_id: subject_id
      date: admittime
      code: icd_code
      system_column: icd_version
    fills: {table: prescriptions, patient_id: subject_id, date: starttime, name: drug}
    labs:
      - table: omr
        patient_id: subject_id
        date: chartdate
        code: result_name
        value: result_value
        translate:
          code: {Blood Pressure: 85354-9, Blood Pressure Sitting: 85354-9, BMI (kg/m2): 39156-5, BMI: 39156-5}
      - table: labevents
        patient_id: subject_id
        date: charttime
        code: itemid
        value: valuenum
        unit: valueuom
        translate:
          code: {
            "50983": 2951-2, "50971": 2823-3, "50902": 2075-0, "50882": 2028-9, "51006": 3094-0, "50912": 2160-0,
            "50931": 2345-7, "50893": 17861-6, "50862": 1751-7, "50976": 2885-2, "50885": 1975-2, "50861": 1742-6,
            "50878": 1920-8, "50863": 6768-6, "50904": 2085-9, "50905": 13457-7, "51000": 2571-8, "50852": 4548-4,
            "51301": 6690-2, "51221": 4544-3, "51250": 787-2, "51277": 788-0, "51265": 777-3, "51007": 3084-1,
            "51069": 14957-5, "50907": 2093-3, "51222": 718-7, "51279": 789-8}
