# One row for each patient. Change the path and the column names. `phantom settings` prints every setting.
source: table
table:
  path: data/patients.csv # or Parquet, Excel, SAS or Stata
  roles: # every column that is not named here is a covariate
    id: id
    treatment: drug
    control: none
    outcome: outcome
    baseline: null # the outcome's value before treatment
    post_treatment: [] # all that was measured after treatment began
    drop: []
  include: {} # such as {Adults: age >= 18}
  exclude: {}
