"""Programs as features for scikit-learn."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gems_lang.analysis.similarity.segments import segment_matrix, segments
from gems_lang.language.reading.parsing import Models, as_programs


class SegmentVectorizer(TransformerMixin, BaseEstimator):
    """Turns programs, or their texts, into sparse rows of 0 and 1 with a column for each segment.

    They come as a list, or a table of one column.
    The Jaccard index of two rows is `similarity`, if `fit` saw all of their segments.
    """

    def __init__(self) -> None:
        """It has no parameters. Without this, a type checker would accept any."""

    def fit(self, X: Models, y: Any = None) -> SegmentVectorizer:
        """Learn the segments that occur."""
        self.segments_ = sorted(set().union(*map(segments, as_programs(X))))
        return self

    def transform(self, X: Models) -> csr_matrix:
        """A row for each program. Segments that `fit` did not see are left out."""
        check_is_fitted(self)
        return segment_matrix([segments(program) for program in as_programs(X)], self.segments_)

    def fit_transform(self, X: Models, y: Any = None) -> csr_matrix:
        """Both steps, reading the programs once."""
        programs = as_programs(X)
        return self.fit(programs).transform(programs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns' segments, as in "PUT-STM" and "PROG2 INPUT-LEFT PUT-STM"."""
        check_is_fitted(self)
        return np.array([" ".join(segment) for segment in self.segments_], object)
