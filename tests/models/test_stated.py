import pytest
import torch

from models.config import BundleConfig, EncoderConfig
from models.stated import OwnProblem, StatedCauses

CAUSES = ("billing", "delivery", "poor_service", "none")
CONFIG = BundleConfig("any", EncoderConfig("any"), 8, ("neutral",), CAUSES, {})
BILLING, DELIVERY, COMPLAINT, SMALL_TALK = ([1.0, *row] for row in (0.01 + 0.96 * torch.eye(4)).tolist())
ALL = (True,) * 5


def leading_cause(verdicts, users=ALL, same_speaker=ALL, present=ALL, kind=StatedCauses):
    stated = kind(CONFIG, slice(1, 5), window=5)
    nodes, users, same_speaker, present = map(torch.tensor, (verdicts, users, same_speaker, present))
    heeded = stated.heeded(users, same_speaker, present)
    return CAUSES[stated(stated.by_message(nodes, users, same_speaker, heeded)).argmax()]


@pytest.mark.parametrize("kind", [StatedCauses, OwnProblem])
@pytest.mark.parametrize("place", range(5))
def test_a_speakers_cause_outlasts_their_small_talk(place, kind):
    verdicts = [SMALL_TALK] * 4
    verdicts.insert(place, BILLING)

    assert leading_cause(verdicts, kind=kind) == "billing"


def test_small_talk_alone_has_no_cause():
    assert leading_cause([SMALL_TALK] * 5) == "none"


def test_the_newest_cause_comes_before_an_earlier_one():
    assert leading_cause([SMALL_TALK] * 3 + [BILLING, DELIVERY]) == "delivery"


@pytest.mark.parametrize("differs", ["users", "same_speaker", "present"])
def test_a_cause_counts_for_less_from_an_agent_another_user_or_outside_the_window(differs):
    assert leading_cause([BILLING] + [SMALL_TALK] * 4, **{differs: [False] + [True] * 4}) == "none"


def test_what_other_users_state_and_staff_tell_them_is_never_the_speakers_problem():
    others = {"users": [True, False, True, False, True], "same_speaker": [False] * 4 + [True]}

    assert leading_cause([BILLING] * 4 + [SMALL_TALK], kind=OwnProblem, **others) == "none"


def test_complaints_yield_to_the_problem_that_they_are_over_and_make_it_the_evidence():
    verdicts, everyone = [DELIVERY, SMALL_TALK, COMPLAINT, COMPLAINT, COMPLAINT], torch.tensor(ALL)

    added = OwnProblem(CONFIG, slice(1, 5), window=5).by_message(torch.tensor(verdicts), *[everyone] * 3)

    assert leading_cause(verdicts, kind=OwnProblem) == "delivery"
    assert added.sum(-1).argmax() == 0
    assert leading_cause([SMALL_TALK] * 4 + [COMPLAINT], kind=OwnProblem) == "poor_service"
