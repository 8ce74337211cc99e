folder: bidoo
