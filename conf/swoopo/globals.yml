folder: swoopo
