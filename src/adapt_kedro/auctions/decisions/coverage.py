"""Whether a site's books hold all of a period, as told by the pauses between its auctions' closing times."""

import numpy as np
import pandas as pd

SCORED, WAITING, INCOMPLETE, UNDATED = "scored", "waiting", "incomplete", "no dates"
DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)
# In the site's usual longest pause: how early the books may stop, and how long a gap within the period may be.
AT_THE_END, WITHIN = 1.5, 3


def coverage(closings: pd.Series, start: pd.Timestamp, end: pd.Timestamp) -> str:
    """`waiting` if the books stop before the period's end, and `incomplete` if they skip a part of it."""
    times = closings.dropna().drop_duplicates().sort_values()
    if times.empty:
        return UNDATED
    pause = _usual_longest_pause(times)
    if times.iloc[-1] < start or end - times.iloc[-1] > AT_THE_END * pause:
        return WAITING
    within = times[(times >= start) & (times < end)]
    gap = np.diff(pd.to_datetime([start, *within, end])).max()
    return SCORED if len(within) and gap <= max(WITHIN * pause, DAY) else INCOMPLETE


def _usual_longest_pause(times: pd.Series) -> pd.Timedelta:
    """That of a typical week, such as a night or a weekend. A median, so that a missing export does not count."""
    pauses = times.diff().dropna()
    if pauses.empty:
        return WEEK
    weeks_ago = (times.iloc[-1] - times.iloc[1:]) // WEEK
    return pauses.groupby(weeks_ago).max().head(12).quantile(0.5, interpolation="lower")
