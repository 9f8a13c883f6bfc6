# A second disease. Choose it with cohort.disease, and give HbA1c its longer windows as docs/event-data.md shows.
codes:
  diseases:
    type_2_diabetes:
      reading: hba1c
      qualifying_from: 6.5
      diagnoses:
        icd10: E11
        # In ICD-9, a fifth digit of 0 or 2 means type 2.
        icd9: 250.00 250.02 250.10 250.12 250.20 250.22 250.30 250.32 250.40 250.42 250.50 250.52 250.60 250.62
          250.70 250.72 250.80 250.82 250.90 250.92
        snomed: 44054006
        omop: 201826
        names: type (2|ii) diabetes|diabetes mellitus,? type (2|ii)

      exclusions:
        type_1_diabetes:
          icd10: E10
          icd9: 250.01 250.03 250.11 250.13 250.21 250.23 250.31 250.33 250.41 250.43 250.51 250.53 250.61 250.63
            250.71 250.73 250.81 250.83 250.91 250.93
          snomed: 46635009
          omop: 201254
          names: type (1|i) diabetes|diabetes mellitus,? type (1|i)
        secondary_diabetes: {icd10: E08 E09 E13, icd9: "249", names: secondary diabetes}
        pregnancy:
          icd10: O Z33 Z34 Z3A
          icd9: 630-679 V22 V23 V27
          snomed: 77386006
          omop: 4299535
          names: pregnancy|pregnant|gestational
          lookback_days: 280

      drugs:
        canagliflozin: {}
        dapagliflozin: {}
        dulaglutide: {}
        empagliflozin: {}
        exenatide: {}
        gliclazide: {}
        glimepiride: {}
        glipizide: {}
        glyburide: {names: glibenclamide}
        insulin: {names: humulin|novolin|humalog|novolog|lantus}
        linagliptin: {}
        liraglutide: {}
        metformin: {rxnorm: 6809, omop: 1503297, names: glucophage}
        pioglitazone: {}
        repaglinide: {}
        saxagliptin: {}
        semaglutide: {}
        sitagliptin: {}
        tirzepatide: {}
