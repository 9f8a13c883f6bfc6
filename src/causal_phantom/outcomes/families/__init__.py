"""The kinds of outcome, one file each. `base.py` says what each must do."""
