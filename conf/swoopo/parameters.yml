source: swoopo
