# The Charlson index: the ICD codes of Quan et al. (2005), with Charlson's weights. The OMOP concepts are those of
# OHDSI's FeatureExtraction. `names` is a rougher stand-in, for SNOMED codes that come without their hierarchy.
# C7A and C7B, the neuroendocrine tumours of ICD-10-CM, are our addition.
codes:
  not_diagnoses: "family history|suspected|screening|risk of|fear of|no history|in situ|benign neoplasm|ruled out|\
    no evidence of|no[nt][ -]?(currently |yet )?pregnant|past pregnancy|pregnancy (not confirmed|prevention)|\
    test[ ,:-]+(result )?negative|negative (pregnancy )?test"
  comorbidities:
    myocardial_infarction: {icd10: I21 I22 I25.2, icd9: 410 412, omop: 4329847, names: myocardial infarction}
    heart_failure:
      icd10: I09.9 I11.0 I13.0 I13.2 I25.5 I42.0 I42.5-I42.9 I43 I50 P29.0
      icd9: 398.91 402.01 402.11 402.91 404.01 404.03 404.11 404.13 404.91 404.93 425.4-425.9 428
      omop: 316139
      names: heart failure
    peripheral_vascular_disease:
      icd10: I70 I71 I73.1 I73.8 I73.9 I77.1 I79.0 I79.2 K55.1 K55.8 K55.9 Z95.8 Z95.9
      icd9: 093.0 437.3 440 441 443.1-443.9 447.1 557.1 557.9 V43.4
      omop: 321052
      names: peripheral (vascular|arterial) disease|aortic aneurysm|intermittent claudication
    cerebrovascular_disease:
      icd10: G45 G46 H34.0 I60-I69
      icd9: 362.34 430-438
      omop: 381591 434056
      names: cerebrovascular|cerebral infarction|transient ischa?emic attack
      snomed: 230690007
    dementia: {icd10: F00-F03 F05.1 G30 G31.1, icd9: 290 294.1 331.2, omop: 4182210, names: dementia|alzheimer}
    pulmonary_disease:
      icd10: I27.8 I27.9 J40-J47 J60-J67 J68.4 J70.1 J70.3
      icd9: 416.8 416.9 490-505 506.4 508.1 508.8
      omop: 4063381
      names: asthma|emphysema|chronic obstructive|chronic bronchitis|bronchiectasis
    rheumatic_disease:
      icd10: M05 M06 M31.5 M32-M34 M35.1 M35.3 M36.0
      icd9: 446.5 710.0-710.4 714.0-714.2 714.8 725
      omop: 257628 134442 80800 80809 256197 255348
      names: rheumatoid arthritis|lupus erythematosus|systemic sclerosis|polymyositis|polymyalgia rheumatica
    peptic_ulcer: {icd10: K25-K28, icd9: 531-534, omop: 4247120, names: (peptic|gastric|duodenal) ulcer}
    mild_liver_disease:
      icd10: B18 K70.0-K70.3 K70.9 K71.3-K71.5 K71.7 K73 K74 K76.0 K76.2-K76.4 K76.8 K76.9 Z94.4
      icd9: 070.22 070.23 070.32 070.33 070.44 070.54 070.6 070.9 570 571 573.3 573.4 573.8 573.9 V42.7
      omop: 4064161 4212540
      names: cirrhosis|chronic (viral )?hepatitis|fatty liver
      superseded_by: severe_liver_disease
    diabetes:
      icd10: E10.0-E10.1 E10.6 E10.8-E10.9 E11.0-E11.1 E11.6 E11.8-E11.9 E12.0-E12.1 E12.6 E12.8-E12.9 E13.0-E13.1
        E13.6 E13.8-E13.9 E14.0-E14.1 E14.6 E14.8-E14.9
      icd9: 250.0-250.3 250.8 250.9
      omop: 201820
      snomed: 44054006 46635009
      names: diabetes mellitus
      superseded_by: diabetes_with_complications
    diabetes_with_complications:
      icd10: E10.2-E10.5 E10.7 E11.2-E11.5 E11.7 E12.2-E12.5 E12.7 E13.2-E13.5 E13.7 E14.2-E14.5 E14.7
      icd9: 250.4-250.7
      omop: 443767 442793
      names: diabetic (renal|nephropathy|retinopathy|neuropathy)|due to (type (1|2|ii?) )?diabetes
      weight: 2
    paralysis:
      icd10: G04.1 G11.4 G80.1 G80.2 G81 G82 G83.0-G83.4 G83.9
      icd9: 334.1 342 343 344.0-344.6 344.9
      omop: 192606 374022
      names: (hemi|para|tetra|quadri)plegia
      weight: 2
    renal_disease:
      icd10: I12.0 I13.1 N03.2-N03.7 N05.2-N05.7 N18 N19 N25.0 Z49.0-Z49.2 Z94.0 Z99.2
      icd9: 403.01 403.11 403.91 404.02 404.03 404.12 404.13 404.92 404.93 582 583.0-583.7 585 586 588.0 V42.0 V45.1 V56
      omop: 4030518
      names: chronic (kidney disease|renal failure)|end.stage renal
      weight: 2
    malignancy:
      icd10: C00-C26 C30-C34 C37-C41 C43 C45-C58 C60-C76 C7A C81-C85 C88 C90-C97
      icd9: 140-172 174-195 200-208 238.6
      omop: 443392
      names: cancer|carcinoma|malignant (neoplasm|tumou?r)|leuka?emia|lymphoma|melanoma|myeloma|sarcoma
      weight: 2
      superseded_by: metastatic_cancer
    severe_liver_disease:
      icd10: I85.0 I85.9 I86.4 I98.2 K70.4 K71.1 K72.1 K72.9 K76.5-K76.7
      icd9: 456.0-456.2 572.2-572.8
      omop: 4245975 4029488 192680 24966
      names: (hepatic|liver) failure|hepatic encephalopathy|portal hypertension|o?esophageal varices
      weight: 3
    metastatic_cancer:
      icd10: C77-C80 C7B
      icd9: 196-199
      omop: 432851
      names: metasta(sis|tic)|secondary malignant
      weight: 6
    aids: {icd10: B20-B22 B24, icd9: 042-044, omop: 439727, names: "acquired immun(e |o)deficiency", weight: 6}
