"""Made-up products with believable descriptions and prices."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Kind(NamedTuple):
    noun: str
    lowest_price: float
    highest_price: float
    variants: tuple[str, ...]


COLOURS = ("Black", "Silver", "White", "Red", "Blue")
KINDS = (
    Kind("Video Game", 20, 60, ("Standard Edition", "Collector's Edition", "Two-Disc Set", "Season Pack")),
    Kind("Games Console", 150, 450, ("60GB", "120GB", "Family Bundle", "with Two Controllers")),
    Kind("Wireless Game Controller", 25, 70, COLOURS),
    Kind("Laptop", 450, 1900, ('13.3" 2GB RAM', '15.4" 4GB RAM', '17" 8GB RAM')),
    Kind("LCD HDTV", 400, 2200, ('32" 720p', '40" 1080p', '46" 1080p', '52" 1080p')),
    Kind("Digital Camera", 120, 1200, ("10MP", "12MP with 5x Zoom", "15MP with 18-55mm Lens")),
    Kind("Unlocked Phone", 150, 700, COLOURS),
    Kind("Espresso Machine", 80, 700, ("15 Bar", "with Milk Frother", "Stainless Steel")),
    Kind("Cookware Set", 50, 350, ("6-Piece", "10-Piece Non-Stick", "12-Piece Copper")),
    Kind("Cordless Drill", 45, 240, ("12-Volt", "18-Volt", "with Case and Two Batteries")),
    Kind("Vacuum Cleaner", 70, 500, ("Bagless", "Upright", "Handheld")),
    Kind("Eau de Toilette", 25, 110, ("1.7 oz", "3.4 oz", "Gift Set")),
    Kind("Wrist Watch", 40, 600, ("Leather Strap", "Steel Chronograph", "Titanium")),
    Kind("Backpack", 20, 120, COLOURS),
    Kind("Gift Card", 15, 300, ("Groceries", "Fuel", "Books", "Restaurants")),
)
BRAND_STARTS = ("Vel", "Nor", "Quil", "Ard", "Zem", "Tor", "Lum", "Kest", "Orv", "Bry")
BRAND_ENDS = ("anta", "ovo", "dane", "ixa", "mont")
LINES = ("Aero", "Classic", "Edge", "Pro", "Studio", "Summit", "Ultra", "Vista")


def make_products(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """`product` and `retail_price`."""
    rows = []
    for position in rng.integers(len(KINDS), size=count):
        kind = KINDS[position]
        start, end, line, variant = (
            words[rng.integers(len(words))] for words in (BRAND_STARTS, BRAND_ENDS, LINES, kind.variants)
        )
        price = np.exp(rng.uniform(np.log(kind.lowest_price), np.log(kind.highest_price)))
        rows.append(
            (f"{start}{end} {line} {rng.integers(1, 100) * 10} {kind.noun} ({variant})", round(round(price) - 0.01, 2))
        )
    return pd.DataFrame(rows, columns=["product", "retail_price"])
