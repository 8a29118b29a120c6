from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.inputs.drafts import ReadError
from agent.inputs.options import ReadOptions
from agent.inputs.times.order import DateOrder


def settle(*values, in_time_order=False, **options):
    dates = DateOrder(ReadOptions(**options), in_time_order)
    found = [dates.read(value, f"f:{line}") for line, value in enumerate(values, 1)]
    order = dates.order()
    return [each[order] if isinstance(each, dict) else each for each in found]


@pytest.mark.parametrize(
    "value",
    [
        *("2026-01-15T21:05:00Z", "2026-01-15 22:05+01:00", "2026-01-15 21:05:00 UTC", "2026-01-15 21.05"),
        *("2026/01/15 21:05", "15/01/2026 21:05", "1/15/26, 9:05\u202fPM", "15.01.2026 21:05 Uhr"),
        *("15-01-2026 9:05 p. m.", "15.1.2026 klo 21.05", "2026. 1. 15. 오후 9:05", "2026年1月15日 晚上9:05"),
        *(
            "15 Jan 2026 21:05",
            "January 15, 2026 at 9:05 PM",
            "Thu, 15 Jan 2026 16:05:00 -0500",
            "15-Jan-26 09:05 PM",
        ),
        *("1/15/2026 4:05 PM EST", "2026-01-15 4:05 PM -05:00", "Thu Jan 15 2026 22:05:00 GMT+0100 (CET)"),
        *("١٥\u200f/١\u200f/٢٠٢٦، ٩:٠٥ م", "15/1/2569 21:05", "20260115210500", "Thursday 15/01/2026 21:05"),
        *(1768511100, "1768511100000", 1768511100.0, "46037.878472222", "46037,878472222"),
    ],
)
def test_one_moment_has_many_spellings(value):
    assert settle(value)[0].timestamp() == 1768511100


@pytest.mark.parametrize(
    ("clock", "hour"), [("12:05 AM", 0), ("12:05 PM", 12), ("오전 12:05", 0), ("中午11:05", 11)]
)
def test_twelve_oclock_is_read_as_people_mean_it(clock, hour):
    assert settle(f"2026/1/15 {clock}")[0].hour == hour


def test_any_later_date_settles_the_order_of_all():
    assert settle("01/02/2026", "13/02/2026")[0].month == 2
    assert settle("01/02/2026", "02/13/2026")[0].month == 1
    assert settle("01.02.2026")[0].month == 2


def test_a_log_is_read_in_the_order_that_keeps_time_running_forward():
    days = ("11/01/26", "12/01/26", "01/02/26")
    assert settle(*days, in_time_order=True)[0].day == 11
    with pytest.raises(ReadError, match="ambiguous"):
        settle(*days)
    assert settle("24/01/30", "24/02/01", "24/02/28", "24/03/02", in_time_order=True)[0].year == 2024


def test_dates_that_contradict_each_other_are_both_named():
    with pytest.raises(
        ReadError, match='f:2: the date "01/13/2026" has another order than "13/01/2026" at f:1'
    ):
        settle("13/01/2026", "01/13/2026")


def test_the_time_zone_applies_only_to_times_that_state_none():
    local, stated = settle("2026-01-15 09:00", "2026-01-15 09:00Z", timezone=ZoneInfo("Asia/Seoul"))
    assert (stated - local).total_seconds() == 9 * 3600


@pytest.mark.parametrize(
    "value", ["yesterday", "12", "Jan 15", "2026-02-30", "15/01/2026 25:00", "15 Jan 2026 9:00 IST", True]
)
def test_what_is_not_a_whole_date_is_refused_and_never_filled_in(value):
    with pytest.raises(ReadError, match="is not a date"):
        settle(value)


@given(st.text("0123456789/.-: TZ+apmJn年", max_size=24))
def test_any_text_is_a_time_with_a_zone_or_a_clear_error(value):
    try:
        (moment,) = settle(value)
    except ReadError as error:
        assert "--dates" in str(error)
    else:
        assert moment is None or moment.utcoffset() is not None
