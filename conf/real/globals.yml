folder: real
