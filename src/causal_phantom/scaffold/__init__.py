"""`phantom init`: an editable Kedro project that builds on the installed package."""
