import pytest
import torch

from models.config import Architecture, BundleConfig, EncoderConfig
from models.doubt import Doubt

CALM = [0.9, 0.05, 0.05]


def doubted(cause, by_user, emotions=("neutral", "anger", "sadness")):
    causes = ("billing", "family")
    config = BundleConfig("any", EncoderConfig("any"), 8, emotions, causes, {}, Architecture(doubt=0.4))
    stated = torch.tensor([[30.0 * (label == cause) for label in causes]])
    return Doubt(config)(torch.tensor([CALM]).log(), stated, torch.tensor([by_user])).exp()[0].tolist()


def test_a_calm_report_of_a_service_problem_stays_neutral_and_is_less_surely_so():
    assert doubted("billing", by_user=True) == pytest.approx([0.54, 0.29, 0.17], abs=1e-5)


@pytest.mark.parametrize(("cause", "by_user"), [("billing", False), ("family", True)])
def test_an_agents_words_and_other_causes_are_not_doubted(cause, by_user):
    assert doubted(cause, by_user) == pytest.approx(CALM, abs=1e-5)


def test_a_bundle_with_other_emotions_doubts_nothing():
    assert doubted("billing", True, ("neutral", "frustrated", "pleased")) == pytest.approx(CALM)
