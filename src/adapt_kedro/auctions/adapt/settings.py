"""The parameter blocks `annealing`, `infernet` and `mdn`."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from adapt_kedro.auctions.theory.bins import BINS
from adapt_kedro.learning.options import Options
from adapt_kedro.learning.schedule import Schedule


class Annealing(Options):
    """The temperature, in nats an auction, falls geometrically over the steps."""

    steps: PositiveInt = 400
    unified_chains: PositiveInt = 2
    first_temperature: PositiveFloat = 0.1
    last_temperature: PositiveFloat = 1e-4


class InferNetSettings(Schedule):
    embedding_components: PositiveInt = 64
    width: PositiveInt = 32
    epochs: PositiveInt = 60
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.03
    weight_decay: NonNegativeFloat = 0.5
    patience: PositiveInt = 30


class MdnSettings(Schedule):
    embedding_components: int = Field(default=32, ge=1, le=BINS)
    components: PositiveInt = 3
    channels: PositiveInt = 8
    epochs: PositiveInt = 60
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 0.1
    patience: PositiveInt = 15
