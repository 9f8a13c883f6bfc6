"""Users' own Kedro projects, which build on the installed package: `phantom init` and `phantom upgrade`."""
