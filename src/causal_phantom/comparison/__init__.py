"""The generator benchmark of Yan et al. (2022): which generator suits a cohort and a use."""
