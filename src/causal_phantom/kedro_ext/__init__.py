"""What we add to Kedro: layered configuration, datasets, and hooks that give each run one version and one record."""
