import os

import pytest

from adapt_kedro import InputError
from adapt_kedro.learning.parallel import Compute, parallel_map


def test_a_lost_worker_ends_in_advice_and_the_next_map_works():
    with pytest.raises(InputError, match=r"worker process was killed.*compute\.workers=1"):
        parallel_map(os._exit, [(1,), (1,)], Compute(workers=2), "Dying")
    assert parallel_map(pow, [(2, 3), (3, 2)], Compute(workers=2), "Powers") == [8, 9]
