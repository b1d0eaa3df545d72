"""Dates as people write them."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Any

from dateutil import parser
from pydantic import PlainSerializer, PlainValidator

FIRST_YEAR, LAST_YEAR = 1950, 2100


def parse_moment(given: Any) -> date:
    """A date, or a UTC datetime where a time of day is given. Refuses what could be read two ways."""
    moment = given if isinstance(given, date) else _read(str(given).strip())
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"{given} is outside the years {FIRST_YEAR} to {LAST_YEAR}")
    if isinstance(moment, datetime):
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment


def _read(text: str) -> date:
    text = re.sub(r"(UTC|GMT) ?(?=[+-])", "", text)  # dateutil would read GMT+2 as -02:00
    year_first = re.match(r"\d{4}", text) is not None
    try:
        text = re.sub(r"^(\d{4})-(\d{3})(?!\d)", _calendar_day, text)
        # Two readings with different defaults show which parts the text leaves open.
        one = parser.parse(text, default=datetime(2000, 1, 1, 0), tzinfos=_zone)
        other = parser.parse(text, default=datetime(2004, 3, 3, 1), tzinfos=_zone, dayfirst=not year_first)
    except ValueError, OverflowError:
        raise ValueError(
            f"{text} is not a date; write it as 2018-05-30, or 2018-05-30 14:00 +02:00"
        ) from None
    if one.date() != other.date() or str(one.year) not in text:
        raise ValueError(f"{text} could be more than one date; write it as year-month-day, like 2018-05-30")
    return one if one.hour == other.hour else one.date()


def _calendar_day(day_of_year: re.Match[str]) -> str:
    """Of a date like 2018-150, as mission archives give them."""
    day = datetime.strptime(day_of_year[0], "%Y-%j").date()
    if day.year != int(day_of_year[1]):
        raise ValueError(day_of_year[0])
    return day.isoformat()


def _zone(name: str | None, offset_s: int | None) -> int | None:
    # A zone's name means different things in different places.
    if name and offset_s != 0:
        raise ValueError(name)
    return offset_s


Moment = Annotated[
    date, PlainValidator(parse_moment, json_schema_input_type=str), PlainSerializer(lambda at: at.isoformat())
]
