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
        secondary_diabetes: {icd10: E08 E09 E13, icd9: "249", snomed: 8801005, omop: 195771, names: secondary diabetes}
        pregnancy:
          icd10: O Z33 Z34 Z3A
          icd9: 630-679 V22 V23 V27
          snomed: 77386006
          omop: 4299535
          names: pregnancy|pregnant|gestational
          lookback_days: 280

      drugs:
        albiglutide: {rxnorm: 1534763, omop: 44816332, names: tanzeum}
        alogliptin: {rxnorm: 1368001, omop: 43013884, names: nesina|kazano|oseni}
        canagliflozin: {rxnorm: 1373458, omop: 43526465, names: invokana|invokamet}
        chlorpropamide: {rxnorm: 2404, omop: 1594973, names: diabinese}
        dapagliflozin: {rxnorm: 1488564, omop: 44785829, names: farxiga|forxiga|xigduo|qtern}
        dulaglutide: {rxnorm: 1551291, omop: 45774435, names: trulicity}
        empagliflozin: {rxnorm: 1545653, omop: 45774751, names: jardiance|synjardy|glyxambi}
        ertugliflozin: {rxnorm: 1992672, omop: 793293, names: steglatro|segluromet|steglujan}
        exenatide: {rxnorm: 60548, omop: 1583722, names: byetta|bydureon}
        gliclazide: {names: diamicron}
        glimepiride: {rxnorm: 25789, omop: 1597756, names: amaryl}
        glipizide: {rxnorm: 4821, omop: 1560171, names: glucotrol}
        gliquidone: {omop: 19097821}
        glyburide: {rxnorm: 4815, omop: 1559684, names: glibenclamide|diabeta|glynase|micronase|glucovance}
        insulin:
          omop: 1550023 1596977 46221581 1516976 1567198 1502905 1544838 35602717
          names: humulin|novolin|humalog|novolog|lantus|levemir|tresiba|toujeo|basaglar|apidra|novorapid|soliqua|xultophy
        linagliptin: {rxnorm: 1100699, omop: 40239216, names: tradjenta|trajenta|jentadueto|glyxambi}
        liraglutide: {rxnorm: 475968, omop: 40170911, names: victoza|xultophy}
        lixisenatide: {rxnorm: 1440051, omop: 44506754, names: adlyxin|lyxumia|soliqua}
        metformin:
          rxnorm: 6809
          omop: 1503297
          names: glucophage|glumetza|fortamet|janumet|jentadueto|kombiglyze|kazano|invokamet|xigduo|synjardy|segluromet|glucovance|actoplus
        pioglitazone: {rxnorm: 33738, omop: 1525215, names: actos|actoplus|oseni}
        repaglinide: {names: prandin}
        saxagliptin: {rxnorm: 857974, omop: 40166035, names: onglyza|kombiglyze|qtern}
        semaglutide: {rxnorm: 1991302, omop: 793143, names: ozempic|rybelsus}
        sitagliptin: {rxnorm: 593411, omop: 1580747, names: januvia|janumet|steglujan}
        tirzepatide: {names: mounjaro}
        tolazamide: {rxnorm: 10633, omop: 1502809}
        tolbutamide: {rxnorm: 10635, omop: 1502855}
        vildagliptin: {rxnorm: 596554, omop: 19122137, names: galvus}

      # Supplies. A prefilled syringe or pen holds the drug, and counts.
      not_drugs: insulin( u-?\d+)? syr(inge)?s?|syringes?\W+(\w+\W+)?insulin|needles?|lancets?|test strips?|infusion sets?
