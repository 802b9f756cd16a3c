"""Read dates that are written as text."""

import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from skclustval._input import as_seconds

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_NUMBERS = {name[:end]: at for at, name in enumerate(_MONTHS, 1) for end in (3, 4, 9)}
_PART = "|".join([r"\d\d?", *_NUMBERS])
# 1.2.10 is more likely a version, so a short year needs another mark or leading zeros.
_DATE = re.compile(
    r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)"
    rf"(?P<first>\d{{4}}|{_PART})[-/. ]+(?P<second>{_PART})[-/., ]+"
    r"(?P<third>\d\d?|\d{4})"
    r"([ ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<seconds>\d\d))? ?(?P<half>[ap]m)?)?"
)


def find_day_first(texts: Iterable[str]) -> bool | None:
    """Tell whether the day precedes the month, if some part over 12 settles it."""
    lead = 0
    for match in filter(None, map(_DATE.fullmatch, texts)):
        first, second = match["first"], match["second"]
        if len(first) <= 2 and second.isdigit():
            lead += (int(first) > 12) - (int(second) > 12)
    return lead > 0 if lead else None


def spelled_date(text: str, is_day_first: bool | None) -> float:
    """Give seconds for a text in lower case, or NaN if it is no date or may be two."""
    try:
        match = _DATE.fullmatch(text)
        if match is None:
            return as_seconds(datetime.fromisoformat(text.upper()))
        return as_seconds(datetime(*_day(match, is_day_first), *_time(match)))
    except ValueError:
        return np.nan


def _day(match: re.Match, is_day_first: bool | None) -> tuple[int, int, int]:
    month, day, year = match.group("first", "second", "third")
    if len(month) == 4 and month.isdigit():
        year, month, day = month, day, year
    elif day.isalpha() or (is_day_first and month.isdigit()):
        month, day = day, month
    elif is_day_first is None and month.isdigit() and month != day:
        raise ValueError("Either part may be the month.")
    if len(year) != 4:
        year = str(datetime.strptime(year, "%y").year)
    return int(year), _NUMBERS.get(month) or int(month), int(day)


def _time(match: re.Match) -> tuple[int, int, int]:
    hour, minute, seconds = (int(match[n] or 0) for n in ("hour", "minute", "seconds"))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    return hour, minute, seconds
