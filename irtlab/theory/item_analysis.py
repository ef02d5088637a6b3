"""Classical statistics of items and of the sum score, from the responses alone."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..core.base import Array, confidence_level, finite
from ..core.booklets import took_the_whole
from ..core.likelihood import blocks
from ..core.messages import progress
from ..core.responses import MISSING, Data, Responses, as_responses

BLANK = "(blank)"


class Alpha(float):
    """Cronbach's alpha: a float that also holds its confidence interval, ``low`` to ``high``."""

    low: float
    high: float
    level: float

    def __repr__(self) -> str:
        return f"{self:.3f} ({self.level * 100:g}% interval {self.low:.3f} to {self.high:.3f})"


def item_analysis(data: Data) -> pd.DataFrame:
    """Describe each item, over the persons who were given it.

    Returns
    -------
    DataFrame
        ``persons``, ``mean`` and ``sd``; ``difficulty``, the mean as a share of the item's range,
        which is the share right on a right/wrong item and so is HIGH for an easy one;
        ``item_rest``, the correlation with the sum of the other items; ``alpha_if_dropped``, which
        is NaN if there are several booklets; and a ``note`` on constant and reversed items.

    Notes
    -----
    With booklets, a person's rest score is their mean distance from the items' means, over the
    other items that they took. With complete data that gives the usual correlation.
    """
    data = as_responses(data)
    rows = []
    for _, scores, _, rest in rest_scores(data):
        mean = _divide(scores.sum(), len(scores))
        sd = np.sqrt(_divide(((scores - mean) ** 2).sum(), max(len(scores) - 1, 0)))
        rows.append((len(scores), mean, sd, _correlation(scores, rest)))
    index = data.items.rename("item")
    table = pd.DataFrame(rows, index=index, columns=["persons", "mean", "sd", "item_rest"])

    highest = data.values.max(axis=0)
    lowest = data.values.min(where=data.values != MISSING, initial=max(highest.max() - 1, 0))
    table.insert(3, "difficulty", (table["mean"] - lowest) / np.maximum(highest - lowest, 1))
    table["alpha_if_dropped"] = np.nan
    with suppress(ValueError):  # wherever alpha itself is refused
        covariance, taken = _covariance(_one_test(data))[0], table["persons"] > 0
        own = covariance.diagonal()
        total = covariance.sum() - 2 * covariance.sum(axis=1) + own
        if len(own) > 2:
            table.loc[taken, "alpha_if_dropped"] = _alpha(len(own) - 1, own.sum() - own, total)
    clearly_negative = table["item_rest"] * np.sqrt(table["persons"]) < -2
    conditions = [table["persons"] == 0, table["sd"] == 0, clearly_negative]
    table["note"] = np.select(conditions, ["not administered", "constant", "reversed"], "")
    return table


def distractor_table(data: Data) -> pd.DataFrame:
    """Show who chose each option of each item. Without options, show who got each score.

    Returns
    -------
    DataFrame
        A row for each item and option: whether it is the ``key`` (or the highest score), the
        number of ``persons`` who chose it and their ``share``, their ``mean_rest`` score on the
        other items, and the ``correlation`` of choosing it with the rest score. A distractor that
        works has a negative correlation. Blanks get a row of their own.
    """
    data, rows = as_responses(data), []
    for i, (given, scores, rest_sum, rest) in enumerate(rest_scores(data)):
        item = data.items[i]
        chosen = pd.Categorical(scores if data.options is None else data.options.iloc[given, i])
        labels, codes = list(chosen.categories), chosen.codes
        best = pd.unique(chosen[scores == scores.max(initial=1)])
        keys = list((data.key or {}).get(item, best))
        labels += [key for key in keys if key not in labels]
        for code, label in [*enumerate(labels), *([(-1, BLANK)] if (codes < 0).any() else [])]:
            chose = codes == code
            count = int(chose.sum())
            share, mean_rest = _divide(count, len(codes)), _divide(rest_sum[chose].sum(), count)
            correlation = _correlation(chose, rest)
            rows.append((item, label, label in keys, count, share, mean_rest, correlation))
    columns = ["item", "option", "key", "persons", "share", "mean_rest", "correlation"]
    return pd.DataFrame(rows, columns=columns).set_index(["item", "option"])


def alpha(data: Data, level: float = 0.95) -> Alpha:
    """Cronbach's alpha, a lower bound to the reliability of the sum score, with an interval.

    Items count as they are given: a reversed item lowers alpha, and is not flipped. Everybody must
    have taken the same test. Where some skipped items, each covariance comes from all who answered
    both, and alpha is that of the whole test. The interval is the jackknife's, on the scale of
    log(1 - alpha), so it assumes neither normal scores nor equally good items.

    Examples
    --------
    >>> import irtlab as irt
    >>> round(alpha(irt.datasets.verbal_aggression()), 6)
    0.887606
    """
    level = confidence_level(level)
    return alpha_of_table(_one_test(as_responses(data)), level)


def alpha_of_table(scores: Array, level: float = 0.95) -> Alpha:
    """Alpha for a table of persons by items, with NaN for gaps. Marks need not be whole numbers."""
    (size, n), (covariance, pairs) = scores.shape, _covariance(scores)
    result = Alpha(_alpha(n, covariance.trace(), covariance.sum()))

    # Leaving a person out moves each covariance that they have a part in.
    kept, lost = covariance / (pairs - 2), pairs / (pairs - 1) / (pairs - 2)
    logs = np.empty(size)
    for rows, given, x in _deviations(scores):
        by_item = covariance.trace() + given @ kept.diagonal() - x**2 @ lost.diagonal()
        of_total = covariance.sum() + (given @ kept * given - x @ lost * x).sum(axis=1)
        logs[rows] = np.log(np.maximum(1 - _alpha(n, by_item, of_total), 1e-12))
    reach = stdtrit(size - 1, (1 + level) / 2) * logs.std() * np.sqrt(size - 1)
    result.level, result.low, result.high = level, -np.inf, 1.0
    if reach < 100:  # it is NaN if the sum scores vary through one person alone
        result.low, result.high = (1 - (1 - result) * np.exp([reach, -reach])).tolist()
    return result


def lambda2(data: Data) -> float:
    """Guttman's lambda-2: like alpha a lower bound to reliability, and never below it.

    That holds in the population. In a small class its squared covariances pick up noise, so that
    on a weak test it overstates the reliability, where alpha does not.
    """
    covariance = _covariance(_one_test(as_responses(data)))[0]
    n, between = len(covariance), covariance - np.diag(covariance.diagonal())
    return float((between.sum() + np.sqrt(n / (n - 1) * (between**2).sum())) / covariance.sum())


def standard_error_of_measurement(data: Data, reliability: float | None = None) -> float:
    """The typical error in a sum score: its SD times the square root of 1 - reliability.

    ``reliability`` is alpha by default. A negative alpha counts as 0: all of the SD is error.
    """
    rho = max(alpha(data), 0.0) if reliability is None else _reliability(reliability)
    variance = _covariance(_one_test(as_responses(data)))[0].sum()
    return float(np.sqrt(variance * max(1 - rho, 0)))


def spearman_brown(reliability: float, factor: float | Array) -> float | Array:
    """The reliability of a test made ``factor`` times as long, with items like those it has.

    Examples
    --------
    >>> spearman_brown(0.6, 2)
    0.75
    """
    rho, factors = _reliability(reliability), finite("factor", factor)
    if (factors <= 0).any():
        raise ValueError(f"factor is the new length over the old, so above 0, not {factor}.")
    longer = factors * rho / (factors * rho + 1 - rho)
    return longer if np.ndim(factor) else longer.item()


def _alpha(n: int, item_variances: Array, total_variance: Array) -> Array:
    return n / (n - 1) * (1 - _divide(item_variances, total_variance))


def _reliability(value: float) -> float:
    if not 0 <= finite("reliability", value).item() <= 1:
        raise ValueError(f"reliability must lie from 0 to 1, not {float(value):.3g}.")
    return float(value)


def _one_test(data: Responses) -> Array:
    """The scores on the one test that everybody took, with NaN where they skipped an item."""
    if not took_the_whole(data):
        raise ValueError(
            "Persons took different sets of items, or skipped too many, so there is no one sum "
            "score to describe. Give the rows of one booklet, with data.select(rows); or fit a "
            "model, and use irtlab.ability_reliability(fit.model, data)."
        )
    values = data.values[data.answered > 0][:, data.booklets[0].any(axis=0)]
    if len(values) < 3 or values.shape[1] < 2:
        raise ValueError(
            "Reliability needs at least 3 persons and 2 items, "
            f"not {len(values)} and {values.shape[1]}."
        )
    return np.where(values == MISSING, np.float32("nan"), values)


def _deviations(scores: Array) -> Iterator[tuple[slice, Array, Array]]:
    """Each block of rows, which scores they have, and those scores less their item's mean."""
    means = np.nanmean(scores, axis=0, dtype=float)
    for rows in blocks(*scores.shape):
        given = ~np.isnan(scores[rows])
        yield rows, given.astype(float), np.where(given, scores[rows] - means, 0)


def _covariance(scores: Array) -> tuple[Array, Array]:
    """Each two items' covariance among the persons who answered both, and the number of those."""
    products, pairs = np.zeros((2, scores.shape[1], scores.shape[1]))
    for _, given, x in _deviations(scores):
        products += x.T @ x
        pairs += given.T @ given
    if pairs.min() < 3:
        first, second = np.unravel_index(pairs.argmin(), pairs.shape)
        raise ValueError(
            f"Only {pairs.min():.0f} of the persons answered both of items number {first + 1} and "
            f"{second + 1}, but reliability needs 3. Leave one of those items out."
        )
    covariance = products / (pairs - 1)
    if covariance.sum() < 1e-9:
        raise ValueError("Reliability is undefined: everybody has the same sum score.")
    return covariance, pairs


def rest_scores(data: Responses) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each item: who took it, their scores, and their rest scores, raw and as a distance."""
    columns, totals = np.ascontiguousarray(data.values.T), data.sum_scores.to_numpy()
    means = _divide(np.maximum(columns, 0).sum(axis=1), (columns != MISSING).sum(axis=1))
    booklets, booklet = data.booklets
    typical = np.einsum("bi,i->b", booklets, np.nan_to_num(means))[booklet]
    for column, mean in progress(zip(columns, means, strict=True), "Items", len(means)):
        given = np.flatnonzero(column != MISSING)
        rest = totals[given] - column[given]
        distance = (rest - (typical[given] - mean)) / np.maximum(data.answered[given] - 1, 1)
        yield given, column[given], rest, distance


def _correlation(x: Array, y: Array) -> float:
    x, y = (values - _divide(values.sum(), len(values)) for values in (x, y))
    return float(_divide(x @ y, np.sqrt((x @ x) * (y @ y))))


def _divide(top: Array | float, bottom: Array | float) -> Array:
    """A ratio, which is NaN where the bottom is zero to within rounding."""
    return top / np.where(np.abs(bottom) > 1e-9, bottom, np.nan)
