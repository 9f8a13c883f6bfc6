"""De-identification of linked event tables, in DuckDB. The output holds real people, and stays private."""
