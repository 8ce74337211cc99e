"""How one supplier line answers a day's inquiries.

    price = base · (1 − A / (2 i C))

C is today's capacity, i the number of production days before the due day, and A the capacity of those days that no
commitment or request needs. Arrays over days are indexed by i, so index 0 holds what is already late. A request needs
the days before its due day, but once ordered it is booked on the due day itself.
"""

import numpy as np

from adapt_kedro.supply_chain.compiled import compiled

RATIONING_EXPONENT = 3


@compiled()
def _spare(free: np.ndarray, stock: float, days: int) -> float:
    """What is free in the first `days` days, less the later work that later days cannot hold.

    Stock only makes up for days that are overbooked. It never adds to what is free.
    """
    near, later, overflow = free[: days + 1].sum(), 0.0, 0.0
    for day in range(days + 1, len(free)):
        later += free[day]
        overflow = max(overflow, -later)
    return near - overflow + min(stock, overflow + max(-near, 0))


@compiled()
def set_prices(
    free: np.ndarray,
    stock: float,
    capacity: float,
    base: float,
    days: np.ndarray,
    wanted: np.ndarray,
    reserve: np.ndarray,
    reputation: np.ndarray,
    price: np.ndarray,
) -> None:
    """Fills `price`, and cuts `wanted` to respect reserves. Inquiries come sorted from the best reputation down."""
    start = 0
    while start < len(days):
        end = start
        while end < len(days) and reputation[end] == reputation[start]:
            free[days[end]] -= wanted[end]
            end += 1
        for each in range(start, end):
            if reserve[each] > 0 and wanted[each] > 0:
                needed = (1 - reserve[each] / base) * 2 * days[each] * capacity
                cut = min(wanted[each], max(0, int(np.ceil(needed - _spare(free, stock, days[each])))))
                wanted[each] -= cut
                free[days[each]] += cut
        for each in range(start, end):
            price[each] = int(base * (1 - _spare(free, stock, days[each]) / (2 * days[each] * capacity)))
        start = end


@compiled()
def ration(
    free: np.ndarray,
    days: np.ndarray,
    wanted: np.ndarray,
    reputation: np.ndarray,
    granted: np.ndarray,
    full_days: np.ndarray,
) -> None:
    """Fills `granted`, the units promised on time, and `full_days`, when a short order could be whole (or 0)."""
    for each in range(len(days)):
        granted[each] = wanted[each]
        free[days[each]] -= wanted[each]
    total = 0.0
    for day in range(len(free)):
        total += free[day]
        while total < 0:
            shortage, blame = -total, 0.0
            for each in range(len(days)):
                if days[each] <= day:
                    blame += granted[each] / reputation[each] ** RATIONING_EXPONENT
            if blame == 0:
                break
            for each in range(len(days)):
                if days[each] <= day:
                    share = granted[each] / reputation[each] ** RATIONING_EXPONENT / blame
                    cut = min(granted[each], int(np.ceil(shortage * share)))
                    granted[each] -= cut
                    free[days[each]] += cut
                    total += cut
    for each in range(len(days)):
        missing = wanted[each] - granted[each]
        if missing == 0:
            continue
        total, earliest = 0.0, days[each] + 1
        for day in range(len(free)):
            total += free[day]
            if total < missing:
                earliest = max(earliest, day + 1)
        if earliest < len(free) - 1:
            full_days[each] = earliest
            free[earliest] -= missing
