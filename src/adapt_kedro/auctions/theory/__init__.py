"""The equilibrium of a penny auction: GT1 to GT3."""
