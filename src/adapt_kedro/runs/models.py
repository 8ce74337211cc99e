from adapt_kedro.datasets import PreviousModel  # noqa: F401
from adapt_kedro.storage.models import ModelVersion  # noqa: F401
