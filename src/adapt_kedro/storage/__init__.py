"""Folders of results, local or remote: strict reads, all-or-nothing writes, and the kept models. No Kedro here."""
