"""The settings of the built-in sources."""

from pathlib import Path

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from adapt_kedro.learning.options import Options


class Market(Options):
    configurations: int = Field(1200, ge=1, le=200_000)
    # The standard deviation of the Gaussian noise on each probability, as a share of it.
    noise: NonNegativeFloat = 0.2
    seed: NonNegativeInt = 0


class Download(Options):
    """The folders in which Swoopo's files (`url`) and Bidoo's are published, and where copies are kept."""

    url: str = "https://raw.githubusercontent.com/YogaWang7/ADAPT/1b999ec9491b8bf0a1d88878842397c82c758d76/data"
    bidoo_url: str = "https://raw.githubusercontent.com/hs904/AuctionAI/e89790089444f6b0c9f9f6907ac2a60cbf883e87/Data"
    cache_dir: Path | None = None
