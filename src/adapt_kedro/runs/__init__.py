"""What surrounds a Kedro run: datasets, hooks, lineage, the catalog and the command."""
