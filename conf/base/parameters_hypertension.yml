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
        white_coat_hypertension: {icd10: R03.0, icd9: "796.2", snomed: 697930002, omop: 44783643, names: white.coat}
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
          icd10: F00-F03 G30 G31.0 G31.83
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
      # The brand of a pill with two ingredients stands under both.
      drugs:
        acebutolol: {rxnorm: 149, omop: 1319998, names: sectral}
        aliskiren: {rxnorm: 325646, omop: 1317967, names: tekturna|rasilez}
        amiloride: {omop: 991382, names: midamor|moduretic|co-amilofruse|co-amilozide}
        amlodipine: {rxnorm: 17767, omop: 1332418, names: norvasc|istin|lotrel|exforge|azor|tribenzor|twynsta}
        atenolol: {rxnorm: 1202, omop: 1314002, names: tenormin|tenoretic|co-tenidone}
        azilsartan: {rxnorm: 1091646, omop: 40235485, names: edarbi|edarbyclor}
        benazepril: {rxnorm: 18867, omop: 1335471, names: lotensin|lotrel}
        bendroflumethiazide: {names: bendrofluazide}
        betaxolol: {rxnorm: 1520, omop: 1322081, names: kerlone}
        bisoprolol: {rxnorm: 19484, omop: 1338005, names: zebeta|ziac}
        bumetanide: {rxnorm: 1808, omop: 932745, names: bumex}
        candesartan: {rxnorm: 214354, omop: 1351557, names: atacand}
        captopril: {rxnorm: 1998, omop: 1340128, names: capoten}
        carvedilol: {rxnorm: 20352, omop: 1346823, names: coreg}
        chlorothiazide: {rxnorm: 2396, omop: 992590, names: diuril}
        chlorthalidone: {rxnorm: 2409, omop: 1395058, names: chlortalidone|thalitone|tenoretic|co-tenidone|edarbyclor}
        clonidine: {rxnorm: 2599, omop: 1398937, names: catapres}
        diltiazem: {rxnorm: 3443, omop: 1328165, names: cardizem|cartia|tiazac}
        doxazosin: {rxnorm: 49276, omop: 1363053, names: cardura}
        enalapril: {rxnorm: 3827, omop: 1341927, names: enalaprilat|vasotec|vaseretic}
        eplerenone: {omop: 1309799, names: inspra}
        eprosartan: {rxnorm: 83515, omop: 1346686, names: teveten}
        felodipine: {rxnorm: 4316, omop: 1353776, names: plendil}
        fosinopril: {rxnorm: 50166, omop: 1363749, names: monopril}
        furosemide: {rxnorm: 4603, omop: 956874, names: lasix|frusemide|co-amilofruse}
        guanfacine: {rxnorm: 40114, omop: 1344965, names: tenex}
        hydralazine: {rxnorm: 5470, omop: 1373928, names: apresoline}
        hydrochlorothiazide:
          rxnorm: 5487
          omop: 974166
          names: hctz|hct|microzide|zestoretic|prinzide|hyzaar|avalide|ziac|dyazide|maxzide|aldactazide|vaseretic|accuretic|tribenzor|moduretic|co-amilozide
        indapamide: {rxnorm: 5764, omop: 978555, names: lozol}
        irbesartan: {rxnorm: 83818, omop: 1347384, names: avapro|avalide}
        isradipine: {rxnorm: 33910, omop: 1326012, names: dynacirc}
        labetalol: {rxnorm: 6185, omop: 1386957, names: trandate}
        lercanidipine: {names: zanidip}
        lisinopril: {rxnorm: 29046, omop: 1308216, names: zestril|prinivil|zestoretic|prinzide}
        losartan: {rxnorm: 52175, omop: 1367500, names: cozaar|hyzaar}
        methyldopa: {rxnorm: 6876, omop: 1305447, names: aldomet}
        metolazone: {rxnorm: 6916, omop: 907013, names: zaroxolyn}
        metoprolol: {rxnorm: 6918, omop: 1307046, names: toprol|lopressor}
        minoxidil: {rxnorm: 6984, omop: 1309068, names: loniten}
        moexipril: {omop: 1310756, names: univasc}
        nadolol: {rxnorm: 7226, omop: 1313200, names: corgard}
        nebivolol: {rxnorm: 31555, omop: 1314577, names: bystolic}
        nicardipine: {rxnorm: 7396, omop: 1318137, names: cardene}
        nifedipine: {rxnorm: 7417, omop: 1318853, names: procardia|adalat}
        nisoldipine: {rxnorm: 7435, omop: 1319880, names: sular}
        olmesartan: {rxnorm: 321064, omop: 40226742, names: benicar|azor|tribenzor}
        penbutolol: {rxnorm: 7973, omop: 1327978, names: levatol}
        perindopril: {rxnorm: 54552, omop: 1373225, names: aceon|coversyl}
        pindolol: {rxnorm: 8332, omop: 1345858, names: visken}
        prazosin: {rxnorm: 8629, omop: 1350489, names: minipress}
        propranolol: {rxnorm: 8787, omop: 1353766, names: inderal}
        quinapril: {rxnorm: 35208, omop: 1331235, names: accupril|accuretic}
        ramipril: {rxnorm: 35296, omop: 1334456, names: altace}
        sacubitril: {names: entresto}
        spironolactone: {rxnorm: 9997, omop: 970250, names: aldactone|aldactazide}
        telmisartan: {rxnorm: 73494, omop: 1317640, names: micardis|twynsta}
        terazosin: {rxnorm: 37798, omop: 1341238, names: hytrin}
        torsemide: {rxnorm: 38413, omop: 942350, names: torasemide|demadex}
        trandolapril: {omop: 1342439, names: mavik|tarka}
        triamterene: {rxnorm: 10763, omop: 904542, names: dyrenium|dyazide|maxzide}
        valsartan: {rxnorm: 69749, omop: 1308842, names: diovan|exforge|entresto}
        verapamil: {rxnorm: 11170, omop: 1307863, names: calan|isoptin|verelan|tarka}

      # Forms that act on the skin or the eye, with the brands that have no other.
      not_drugs: ointment|cream|topical|lotion|foam|shampoo|ophthalmic|ophth|eye drops?|rogaine|betoptic
