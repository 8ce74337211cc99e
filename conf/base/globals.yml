# Results go to <data_dir>/<folder>/<pipeline>/. Each environment has its own folder.
data_dir: data
folder: .
