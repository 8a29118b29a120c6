import pytest

from models.risk import carried, risk_of
from models.speakers import Speakers

COMPLAINT, DETAIL = {"struggling": 1.0, "resolved": 0.0}, {"struggling": 0.0, "resolved": 0.0}
SOLVED, BROKEN_AGAIN = {"struggling": 0.0, "resolved": 1.0}, {"struggling": 1.0, "resolved": 1.0}


def company_of(*people):
    present = Speakers()
    return [present.place(name, role, 12, 16) for name, role in people][-1].company


SUPPORT = company_of(("sam", "agent"), ("ana", "user"))
CHANNEL = company_of(("bo", "user"), ("ana", "user"))


def risk_after(messages, company=SUPPORT, burden=0.0):
    for signals in messages:
        burden = carried(burden, 0.0, signals, 0.0, company)
    return risk_of(burden)


def test_calm_complaints_add_up_although_details_come_between_them():
    once, thrice = (risk_after([DETAIL, DETAIL, COMPLAINT] * count) for count in (1, 3))
    assert once < 0.4 and thrice > 0.6


def test_among_peers_they_count_for_little():
    assert risk_after([COMPLAINT] * 4, CHANNEL) < 0.4


def test_a_grave_message_counts_at_once_and_lingers():
    burden = carried(0.0, 2.0, DETAIL, 0.0, SUPPORT)
    assert risk_of(burden) == pytest.approx(0.86, abs=0.01)
    assert risk_after([DETAIL] * 3, burden=burden) > 0.8


def test_a_solved_problem_is_a_relief_unless_the_message_complains_too():
    assert risk_after([SOLVED], burden=2.0) == 0
    assert risk_after([BROKEN_AGAIN], burden=2.0) > risk_of(2.0)
