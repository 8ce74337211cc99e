# Where results go: a folder or an fsspec address. To change it for every run, set it in conf/local/parameters.yml.
data_dir: ${runtime_params:data_dir, ${globals:data_dir}}

# How many seeds each experiment repeats over.
seeds: 8

compute:
  workers: null    # local processes; null is one a core, up to 8
  scheduler: null  # a Dask scheduler's address, such as tcp://127.0.0.1:8786

# A sentence-transformers name or folder.
encoder: sentence-transformers/all-MiniLM-L6-v2
