# A disease is one file like this. docs/event-data.md explains code sets. Set an entry to null to switch it off.
codes:
  diseases:
    hypertension:
      reading: sbp
      qualifying_from: 130 # for cohort.entry: first_reading
      diagnoses:
        icd10: I10 I11.9 I12.9 I13.10
        icd9: 401 402.00 402.10 402.90 403.00 403.10 403.90 404.00 404.10 404.90
        snomed: 59621000 38341003
        omop: 320128 316866
        names: essential hypertension

      exclusions:
        white_coat_hypertension: {icd10: R03.0, icd9: "796.2", snomed: 697930002, names: white.coat}
        secondary_hypertension:
          icd10: I15
          icd9: "405"
          snomed: 31992008
          omop: 319826
          names: (secondary|renovascular|renal|endocrine) hypertension
        cancer:
          icd10: C
          icd9: 140-208 209.0-209.3 209.7
          snomed: 363346000
          omop: 443392
          names: cancer|carcinoma|malignant (neoplasm|tumou?r)|leuka?emia|lymphoma|melanoma|myeloma|sarcoma|metastasis
        dementia:
          icd10: F01-F03 G30 G31.0 G31.83
          icd9: 290 294.1 294.2 331.0 331.1 331.82
          snomed: 52448006
          omop: 4182210
          names: dementia|alzheimer
        pregnancy:
          icd10: O Z33 Z34 Z3A
          icd9: 630-679 V22 V23 V27
          snomed: 77386006
          omop: 4299535
          names: pregnancy|pregnant|miscarriage|(pre-?)?eclampsia
          lookback_days: 280

      # A product also matches an ingredient by having its name, or one of `names`, in its description.
      drugs:
        amiloride: {}
        amlodipine: {rxnorm: 17767, omop: 1332418, names: norvasc}
        atenolol: {rxnorm: 1202, omop: 1314002, names: tenormin}
        azilsartan: {rxnorm: 1091646}
        benazepril: {rxnorm: 18867, omop: 1335471}
        bendroflumethiazide: {}
        bisoprolol: {rxnorm: 19484, omop: 1338005}
        bumetanide: {}
        candesartan: {rxnorm: 214354, omop: 1351557}
        captopril: {}
        carvedilol: {rxnorm: 20352, omop: 1346823, names: coreg}
        chlorothiazide: {}
        chlorthalidone: {rxnorm: 2409, omop: 1395058, names: chlortalidone}
        clonidine: {rxnorm: 2599, omop: 1398937}
        diltiazem: {rxnorm: 3443, omop: 1328165, names: cardizem}
        doxazosin: {}
        enalapril: {rxnorm: 3827, omop: 1341927, names: enalaprilat}
        eplerenone: {}
        felodipine: {rxnorm: 4316, omop: 1353776}
        fosinopril: {}
        furosemide: {rxnorm: 4603, omop: 956874, names: lasix|frusemide}
        hydralazine: {rxnorm: 5470, omop: 1373928}
        hydrochlorothiazide: {rxnorm: 5487, omop: 974166, names: hctz}
        indapamide: {rxnorm: 5764, omop: 978555}
        irbesartan: {rxnorm: 83818, omop: 1347384}
        labetalol: {}
        lercanidipine: {}
        lisinopril: {rxnorm: 29046, omop: 1308216, names: zestril|prinivil}
        losartan: {rxnorm: 52175, omop: 1367500, names: cozaar}
        methyldopa: {}
        metolazone: {}
        metoprolol: {rxnorm: 6918, omop: 1307046, names: toprol|lopressor}
        nadolol: {}
        nebivolol: {rxnorm: 31555, omop: 1314577}
        nicardipine: {}
        nifedipine: {rxnorm: 7417, omop: 1318853}
        olmesartan: {rxnorm: 321064, omop: 40226742}
        perindopril: {}
        prazosin: {}
        propranolol: {rxnorm: 8787, omop: 1353766}
        quinapril: {rxnorm: 35208, omop: 1331235}
        ramipril: {rxnorm: 35296, omop: 1334456}
        sacubitril: {}
        spironolactone: {rxnorm: 9997, omop: 970250, names: aldactone}
        telmisartan: {rxnorm: 73494, omop: 1317640}
        terazosin: {}
        torsemide: {names: torasemide}
        trandolapril: {}
        triamterene: {}
        valsartan: {rxnorm: 69749, omop: 1308842, names: diovan}
        verapamil: {rxnorm: 11170, omop: 1307863}
