"""How long and how fast a network is trained."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from adapt_kedro.learning.options import Options


class Schedule(Options):
    """AdamW for at most `epochs` passes, stopped after `patience` passes that leave the validation loss no better.

    From its best pass the network then takes `refit_epochs` more, over the training and validation rows together.
    """

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat = 0.0
    patience: PositiveInt = 10
    refit_epochs: NonNegativeInt = 10
