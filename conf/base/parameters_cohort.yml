# The cohort that is built from event tables. Another disease needs only another version of this file.
# Windows are inclusive calendar days from time zero. Quote any code that could pass for a number.
cohort:
  disease: hypertension
  # first_event: the first-ever diagnosis or fill, so new users only.
  # first_reading: the first qualifying reading after the history, so people with a prior drug too.
  entry: first_reading
  history_days: 365
  baseline_days: 90
  treatment_days: 30
  follow_up_days: [31, 365]
  follow_up_target: 90
  lookback_days: 365 # for labs and the prior drug
  ages: [18, 85]
  top_drugs: 10

  reading: {name: sbp, codes: [8480-6], qualifying_from: 130}

  # ICD-10 prefixes, with or without dots. "I60-I69" is a range.
  diagnoses: [I10, I11.9, I12.9, I13.10]
  exclusions: # set one to null to switch it off
    white_coat_hypertension: {codes: [R03.0]}
    secondary_hypertension: {codes: [I15]}
    cancer: {codes: [C]}
    dementia: {codes: [F01-F03, G30, G31.0, G31.83]}
    pregnancy: {codes: [O, Z33, Z34, Z3A], lookback_days: 280}

  # A fill matches an ingredient by one of its codes (here RxNorm), or by its name in the product's.
  drugs:
    amlodipine: ["17767"]
    atenolol: ["1202"]
    benazepril: ["18867"]
    bisoprolol: ["19484"]
    candesartan: ["214354"]
    carvedilol: ["20352"]
    chlorthalidone: ["2409"]
    clonidine: ["2599"]
    diltiazem: ["3443"]
    enalapril: ["3827"]
    felodipine: ["4316"]
    furosemide: ["4603"]
    hydralazine: ["5470"]
    hydrochlorothiazide: ["5487"]
    indapamide: ["5764"]
    irbesartan: ["83818"]
    lisinopril: ["29046"]
    losartan: ["52175"]
    metoprolol: ["6918"]
    nebivolol: ["31555"]
    nifedipine: ["7417"]
    olmesartan: ["321064"]
    propranolol: ["8787"]
    quinapril: ["35208"]
    ramipril: ["35296"]
    spironolactone: ["9997"]
    telmisartan: ["73494"]
    valsartan: ["69749"]
    verapamil: ["11170"]

  labs: # LOINC
    bmi: [39156-5]
    dbp: [8462-4]
    sodium: [2951-2]
    potassium: [2823-3]
    chloride: [2075-0]
    bicarbonate: [2028-9]
    bun: [3094-0]
    creatinine: [2160-0]
    glucose: [2345-7]
    calcium: [17861-6]
    albumin: [1751-7]
    total_protein: [2885-2]
    bilirubin: [1975-2]
    alt: [1742-6]
    ast: [1920-8]
    alkaline_phosphatase: [6768-6]
    hdl: [2085-9]
    ldl: [13457-7]
    triglycerides: [2571-8]
    hba1c: [4548-4]
    wbc: [6690-2]
    hematocrit: [4544-3]
    mcv: [787-2]
    rdw: [788-0]
    platelets: [777-3]
    uric_acid: [3084-1]
    urine_albumin: [14957-5]
    total_cholesterol: [2093-3]
    hemoglobin: [718-7]
    rbc: [789-8]

  # The Charlson index, with the ICD-10 codes of Quan et al. (2005) and Charlson's weights.
  comorbidities:
    myocardial_infarction: {codes: [I21, I22, I25.2]}
    heart_failure: {codes: [I09.9, I11.0, I13.0, I13.2, I25.5, I42.0, I42.5-I42.9, I43, I50, P29.0]}
    peripheral_vascular_disease:
      codes: [I70, I71, I73.1, I73.8, I73.9, I77.1, I79.0, I79.2, K55.1, K55.8, K55.9, Z95.8, Z95.9]
    cerebrovascular_disease: {codes: [G45, G46, H34.0, I60-I69]}
    dementia: {codes: [F00-F03, F05.1, G30, G31.1]}
    pulmonary_disease: {codes: [I27.8, I27.9, J40-J47, J60-J67, J68.4, J70.1, J70.3]}
    rheumatic_disease: {codes: [M05, M06, M31.5, M32-M34, M35.1, M35.3, M36.0]}
    peptic_ulcer: {codes: [K25-K28]}
    mild_liver_disease:
      codes: [B18, K70.0-K70.3, K70.9, K71.3-K71.5, K71.7, K73, K74, K76.0, K76.2-K76.4, K76.8, K76.9, Z94.4]
      superseded_by: severe_liver_disease
    diabetes:
      codes: [E10.0-E10.1, E10.6, E10.8-E10.9, E11.0-E11.1, E11.6, E11.8-E11.9, E12.0-E12.1, E12.6, E12.8-E12.9, E13.0-E13.1, E13.6, E13.8-E13.9, E14.0-E14.1, E14.6, E14.8-E14.9]
      superseded_by: diabetes_with_complications
    diabetes_with_complications:
      codes: [E10.2-E10.5, E10.7, E11.2-E11.5, E11.7, E12.2-E12.5, E12.7, E13.2-E13.5, E13.7, E14.2-E14.5, E14.7]
      weight: 2
    paralysis: {codes: [G04.1, G11.4, G80.1, G80.2, G81, G82, G83.0-G83.4, G83.9], weight: 2}
    renal_disease:
      codes: [I12.0, I13.1, N03.2-N03.7, N05.2-N05.7, N18, N19, N25.0, Z49.0-Z49.2, Z94.0, Z99.2]
      weight: 2
    malignancy:
      codes: [C00-C26, C30-C34, C37-C41, C43, C45-C58, C60-C76, C81-C85, C88, C90-C97]
      weight: 2
      superseded_by: metastatic_cancer
    severe_liver_disease:
      codes: [I85.0, I85.9, I86.4, I98.2, K70.4, K71.1, K72.1, K72.9, K76.5-K76.7]
      weight: 3
    metastatic_cancer: {codes: [C77-C80], weight: 6}
    aids: {codes: [B20-B22, B24], weight: 6}
