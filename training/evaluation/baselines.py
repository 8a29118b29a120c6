"""What a team might use instead: a sentiment lexicon, or a linear model on character n-grams."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier

from training.corpus import Corpus
from training.dialogues import Dialogue, TrainingError
from training.evaluation.systems import Scores, System, Table


def vader() -> System:
    """It knows only how negative a text is, which stands here as its anger."""
    try:
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
    except ImportError:
        raise TrainingError("the baselines need VADER: install moodwire's `baselines` extra") from None
    polarity = SentimentIntensityAnalyzer().polarity_scores

    def score(dialogues: Sequence[Dialogue]) -> Scores:
        negative = np.array([(1 - polarity(text)["compound"]) / 2 for text in _texts(dialogues)])
        emotions = Table(("anger", "disgust", "sadness"), negative[:, None] * [1, 0, 0])
        return Scores(emotions, Table((), np.empty((len(negative), 0))))

    return score


def tf_idf(corpus: Corpus) -> System:
    """Trained on the lines that the encoder is tuned on."""
    lines = list({line.text: line for part in corpus.parts for d in part.for_tuning() for line in d}.values())
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=3, sublinear_tf=True)
    features = vectoriser.fit_transform([line.text for line in lines])
    emotions = [(row, line.main_emotion) for row, line in enumerate(lines) if line.emotion]
    causes = [
        (row, cause) for row, line in enumerate(lines) if line.states_cause for cause in sorted(line.cause)
    ]
    heads = [
        SGDClassifier("log_loss", alpha=5e-6, random_state=0).fit(
            features[[row for row, _ in labelled]], [label for _, label in labelled]
        )
        for labelled in (emotions, causes)
    ]

    def score(dialogues: Sequence[Dialogue]) -> Scores:
        inputs = vectoriser.transform(_texts(dialogues))
        felt, stated = (Table(head.classes_.tolist(), head.predict_proba(inputs)) for head in heads)
        return Scores(felt, stated)

    return score


def _texts(dialogues: Sequence[Dialogue]) -> list[str]:
    return [line.text for dialogue in dialogues for line in dialogue]
