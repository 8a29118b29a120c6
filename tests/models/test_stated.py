import pytest
import torch

from models.stated import StatedCauses

CAUSES = ("billing", "delivery", "none")
BILLING, DELIVERY, SMALL_TALK = [0.96, 0.01, 0.03], [0.01, 0.96, 0.03], [0.01, 0.01, 0.98]


def leading_cause(verdicts, users=(True,) * 5, same_speaker=(True,) * 5, present=(True,) * 5):
    stated = StatedCauses(CAUSES, slice(0, 3), window=5)
    return CAUSES[stated(*map(torch.tensor, (verdicts, users, same_speaker, present))).argmax()]


@pytest.mark.parametrize("place", range(5))
def test_a_speakers_cause_outlasts_their_small_talk(place):
    verdicts = [SMALL_TALK] * 4
    verdicts.insert(place, BILLING)

    assert leading_cause(verdicts) == "billing"


def test_small_talk_alone_has_no_cause():
    assert leading_cause([SMALL_TALK] * 5) == "none"


def test_the_newest_cause_comes_before_an_earlier_one():
    assert leading_cause([SMALL_TALK] * 3 + [BILLING, DELIVERY]) == "delivery"


@pytest.mark.parametrize("differs", ["users", "same_speaker", "present"])
def test_a_cause_counts_for_less_from_an_agent_another_user_or_outside_the_window(differs):
    assert leading_cause([BILLING] + [SMALL_TALK] * 4, **{differs: [False] + [True] * 4}) == "none"
