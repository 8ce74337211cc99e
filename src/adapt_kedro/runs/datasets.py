from adapt_kedro.datasets import *  # noqa: F403
