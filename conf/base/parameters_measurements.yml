# One of these is a disease's reading, and the others are covariates. The first unit listed is the cohort's;
# the others have their factor, or [factor, offset]. Values outside `possible` are left out and counted.
codes:
  measurements:
    sbp: {loinc: 8480-6 85354-9 55284-4, omop: 3004249 36203185 40758413, part: 1, possible: [40, 300], units: {mmHg: 1, kPa: 7.50062}}
    bmi: {loinc: 39156-5, omop: 3038553, possible: [8, 120], units: {kg/m2: 1}}
    dbp: {loinc: 8462-4 85354-9 55284-4, omop: 3012888 36203185 40758413, part: 2, possible: [15, 200], units: {mmHg: 1, kPa: 7.50062}}
    sodium: {loinc: 2951-2 2947-0, omop: 3019550 3000285, possible: [90, 200], units: {mmol/L: 1, mEq/L: 1}}
    potassium: {loinc: 2823-3 6298-4, omop: 3023103 3005456, possible: [1, 12], units: {mmol/L: 1, mEq/L: 1}}
    chloride: {loinc: 2075-0 2069-3, omop: 3018572 3014576, possible: [50, 160], units: {mmol/L: 1, mEq/L: 1}}
    bicarbonate: {loinc: 2028-9 20565-8 1963-8, omop: 3014094 3015632 3016293, possible: [2, 60], units: {mmol/L: 1, mEq/L: 1}}
    bun: {loinc: 3094-0 6299-2, omop: 3013682 3004295, possible: [1, 300], units: {mg/dL: 1, mmol/L: 2.801}}
    creatinine: {loinc: 2160-0 38483-4 14682-9, omop: 3016723 3051825, possible: [0.1, 30], units: {mg/dL: 1, umol/L: 0.011312}}
    glucose: {loinc: 2345-7 2339-0 14749-6, omop: 3004501 3000483, possible: [10, 2000], units: {mg/dL: 1, mmol/L: 18.016}}
    calcium: {loinc: 17861-6 49765-1, omop: 3032503 3006906, possible: [3, 20], units: {mg/dL: 1, mmol/L: 4.008}}
    albumin: {loinc: 1751-7, omop: 3024561, possible: [0.5, 8], units: {g/dL: 1, g/L: 0.1}}
    total_protein: {loinc: 2885-2, omop: 3020630, possible: [2, 15], units: {g/dL: 1, g/L: 0.1}}
    bilirubin: {loinc: 1975-2, omop: 3024128, possible: [0, 80], units: {mg/dL: 1, umol/L: 0.05847}}
    alt: {loinc: 1742-6, omop: 3006923, possible: [0, 30000], units: {U/L: 1, IU/L: 1}}
    ast: {loinc: 1920-8, omop: 3013721, possible: [0, 30000], units: {U/L: 1, IU/L: 1}}
    alkaline_phosphatase: {loinc: 6768-6, omop: 3035995, possible: [0, 10000], units: {U/L: 1, IU/L: 1}}
    hdl: {loinc: 2085-9, omop: 3007070, possible: [2, 250], units: {mg/dL: 1, mmol/L: 38.67}}
    ldl: {loinc: 13457-7 18262-6, omop: 3028288 3009966, possible: [1, 1000], units: {mg/dL: 1, mmol/L: 38.67}}
    triglycerides: {loinc: 2571-8, omop: 3022192, possible: [5, 15000], units: {mg/dL: 1, mmol/L: 88.57}}
    hba1c: {loinc: 4548-4 17856-6 59261-8, omop: 3004410 3005673 40762352, possible: [2, 25], units: {"%": 1, mmol/mol: [0.09148, 2.152]}}
    wbc: {loinc: 6690-2, omop: 3000905, possible: [0, 600], units: {10*3/uL: 1, K/uL: 1, 10*9/L: 1}}
    hematocrit: {loinc: 4544-3 20570-8, omop: 3023314 3009542, possible: [5, 80], units: {"%": 1, L/L: 100}}
    mcv: {loinc: 787-2, omop: 3023599, possible: [40, 160], units: {fL: 1}}
    rdw: {loinc: 788-0, omop: 3019897, possible: [5, 50], units: {"%": 1}}
    platelets: {loinc: 777-3, omop: 3024929, possible: [1, 3000], units: {10*3/uL: 1, K/uL: 1, 10*9/L: 1}}
    uric_acid: {loinc: 3084-1, omop: 3037556, possible: [0.1, 40], units: {mg/dL: 1, umol/L: 0.016812}}
    urine_albumin: {loinc: 14957-5, omop: 3000034, possible: [0, 50000], units: {mg/L: 1, ug/mL: 1, mg/dL: 10}}
    total_cholesterol: {loinc: 2093-3, omop: 3027114, possible: [20, 1500], units: {mg/dL: 1, mmol/L: 38.67}}
    hemoglobin: {loinc: 718-7, omop: 3000963, possible: [1, 26], units: {g/dL: 1, g/L: 0.1}}
    rbc: {loinc: 789-8, omop: 3020416, possible: [0.5, 10], units: {10*6/uL: 1, m/uL: 1, 10*12/L: 1}}
