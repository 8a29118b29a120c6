import numpy as np
import pytest

from models.topics import Topics

WIDTH = 256


def unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def direction(seed):
    return unit(np.random.default_rng(seed).normal(size=WIDTH))


def near(centre, seed, spread=0.8):
    return unit(centre + spread * direction(1000 + seed))


def topics(count=5, spread=0.8, **centres):
    vectors = {
        name: {f"{name}{n}": near(centre, 100 * place + n, spread) for n in range(count)}
        for place, (name, centre) in enumerate(centres.items())
    }
    flat = {text: vector for each in vectors.values() for text, vector in each.items()}
    return Topics(
        {name: list(each) for name, each in vectors.items()}, lambda texts: np.stack([flat[t] for t in texts])
    )


def matched(matcher, vector):
    return [name for name, probability in matcher.match(vector).items() if probability >= 0.5]


@pytest.mark.parametrize("count", [1, 2, 3, 10])
def test_a_lone_topic_matches_its_own_subject_and_no_other(count):
    matcher = topics(count, outage=direction(1))
    assert matched(matcher, near(direction(1), 999, 0.6)) == ["outage"]
    assert not any(matched(matcher, direction(seed)) for seed in range(2, 100))


def test_a_message_about_two_topics_matches_both():
    matcher = topics(outage=direction(1), refund=direction(2), parcel=direction(3))
    assert matched(matcher, unit(direction(1) + 0.9 * direction(2))) == ["outage", "refund"]


def test_an_unrelated_topic_changes_nothing():
    message = near(direction(1), 999)
    alone, beside = topics(outage=direction(1)), topics(outage=direction(1), refund=direction(2))
    assert beside.match(message)["outage"] == pytest.approx(alone.match(message)["outage"])


def test_of_two_similar_topics_the_closer_one_gets_the_message():
    lost, stolen = near(direction(1), 900, 0.5), near(direction(1), 901, 0.5)
    assert matched(topics(lost=lost), stolen) == ["lost"]
    assert matched(topics(lost=lost, stolen=stolen), stolen) == ["stolen"]


def test_topics_with_the_same_examples_both_match():
    matcher = Topics({"a": ["x"], "b": ["x"]}, lambda texts: np.stack([direction(1)] * len(texts)))
    assert matched(matcher, direction(1)) == ["a", "b"]


def test_a_broad_topic_takes_a_message_that_is_too_far_for_a_narrow_one():
    message = near(direction(1), 999, 1.8)
    assert matched(topics(10, spread=1.8, health=direction(1)), message) == ["health"]
    assert matched(topics(10, spread=0.2, health=direction(1)), message) == []
