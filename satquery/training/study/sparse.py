"""The sparse baseline: word and character n-grams under a logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, make_union

from satquery.training.study.scorer import TrainingSet


@dataclass
class SparseScorer:
    features: FeatureUnion
    head: LogisticRegression

    def tokenize(self, text: str) -> list[list[str]]:
        return [part.build_analyzer()(text) for _, part in self.features.transformer_list]

    def score(self, texts: Sequence[str]) -> np.ndarray:
        return self.head.predict_proba(self.features.transform(texts))[:, 1]

    def shapes(self) -> list[tuple[int, ...]]:
        weights = [part.idf_ for _, part in self.features.transformer_list] + [self.head.coef_, self.head.intercept_]
        return [array.shape for array in weights]


def fit_sparse(lesson: TrainingSet) -> SparseScorer:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", sublinear_tf=True),
        TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", sublinear_tf=True),
    ).fit(lesson.tokenizer_texts)
    # Unit-length TF-IDF rows have small values, so the default C = 1 would hold the weights too tightly.
    head = LogisticRegression(C=10, max_iter=1000).fit(features.transform(lesson.texts), lesson.actions)
    return SparseScorer(features, head)
