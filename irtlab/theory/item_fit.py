"""Does a model fit? Checks of each item's curve, of each pair of items, and of the whole."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..core.base import Array, Seed, whole
from ..core.items import Items
from ..core.likelihood import blocks, posteriors
from ..core.messages import progress, warn
from ..core.model import Model, require_model, simulate
from ..core.parametric import Parametric
from ..core.responses import MISSING, Data, Responses, as_responses
from .scores import convolve

SMALLEST_BOOKLET = 20  #: fewer persons than this fill too few cells to test anything
SMALLEST_CELL = 1.0  #: cells of S-X2 are merged until each expects this many persons
MOST_SIMULATED = 5_000


def item_fit(model: Model, data: Data, *, parameters: int | None = None) -> pd.DataFrame:
    """Compare each item's answers with those that the model expects at each sum score.

    Parameters
    ----------
    model : Model
    data : Responses, DataFrame or array
        Each booklet is counted apart. Very small ones are left out, with a warning.
    parameters : int, optional
        How many parameters of each item were estimated from these data; 0 for new data. By default
        these are its steps, its slope unless all are equal, and its guessing if any item has one.
        Tabulated curves count as 0, which makes their test lenient.

    Returns
    -------
    DataFrame
        ``s_x2``, the statistic of Orlando and Thissen (2000), with its ``df`` and ``p_value``;
        the mean squares ``infit`` and ``outfit``, above 1 if the item is noisier than its curve;
        and the number of ``persons`` counted. The mean squares take residuals given the sum score,
        not given an estimate of ability, so they average 1 even in a short test.
        Programs merge sparse cells differently, so their S-X2 can differ a little.
    """
    items, data = require_model(model).items, as_responses(data)
    categories = _categories(items, data)
    if parameters is None:
        estimated = _parameters(items)
    else:
        estimated = np.full(len(items), whole("parameters", parameters, 0))
    sums = np.zeros((len(items), 7))
    for i, observed, chances in _tables(model, categories, data):
        sums[i] += (
            *_chi_square(observed, chances * observed.sum(axis=1, keepdims=True)),
            *_squares(observed, chances, items.scores[i]),
            observed.sum(),
        )
    sums[:, :-1][sums[:, 5] == 0] = np.nan
    statistic, cells, squares, variance, standardised, informative, persons = sums.T
    df = np.where(cells > estimated, cells - estimated, np.nan)
    columns = {
        "s_x2": statistic,
        "df": df,
        "p_value": chdtrc(df, statistic),
        "infit": squares / variance,
        "outfit": standardised / informative,
        "persons": persons.astype(int),
    }
    return pd.DataFrame(columns, index=items.names.rename("item"))


def q3(model: Model, data: Data) -> pd.DataFrame:
    """Yen's (1984) Q3: the correlation of two items' residuals, at each person's EAP.

    Returns a table of items by items, with NaN on the diagonal and for pairs that nobody took.
    Where the model holds, Q3 averages a little below 0. A pair that stands more than about 0.2
    above the average shares something that the model leaves out.
    """
    items = require_model(model).items
    categories, (nodes, weights) = _categories(items, as_responses(data)), model.quadrature()
    residuals = (
        _scores(items, categories[rows]) - items.expected_scores(posterior @ nodes)
        for rows, posterior, _ in posteriors(categories, items.log_curves(nodes), weights)
    )
    return pd.DataFrame(_correlations(residuals), index=items.names, columns=items.names)


def dimensionality(model: Model, data: Data, *, draws: int = 19, rng: Seed = 0) -> pd.DataFrame:
    """Compare the eigenvalues of the items' correlations with those that the model produces.

    This follows the modified parallel analysis of Drasgow and Lissak (1983), but with ordinary
    correlations. It simulates ``draws`` data sets like the real one, of at most 5,000 persons.

    Returns
    -------
    DataFrame
        A row for each component: its ``observed`` eigenvalue, the ``expected`` one, and the
        ``limit`` that one simulation in twenty passes. A second eigenvalue well above its limit
        is a sign of a second ability.
    """
    items, data = require_model(model).items, as_responses(data)
    categories, draws = _categories(items, data), whole("draws", draws, 19)
    booklet, persons = data.booklets[1], np.flatnonzero(data.answered)
    if len(persons) < 3:
        raise ValueError(f"This needs at least 3 persons with answers, not {len(persons)}.")
    spread = np.linspace(0, len(persons) - 1, min(len(persons), MOST_SIMULATED)).round()
    given = categories[persons[np.argsort(booklet[persons])[spread.astype(int)]]] != MISSING
    rng, simulated = np.random.default_rng(rng), []
    for _ in progress(range(draws), "Simulations"):
        drawn = simulate(model, len(given), rng, administered=given)
        simulated.append(_eigenvalues(items, _categories(items, drawn)))
    columns = {
        "observed": _eigenvalues(items, categories),
        "expected": np.mean(simulated, axis=0),
        "limit": np.quantile(simulated, 0.95, axis=0, method="weibull"),
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(items) + 1, name="component"))


def _categories(items: Items, data: Responses) -> Array:
    """The categories of the scores themselves, even where items have a curve for each option."""
    return Items.observe(items, data)[1]


def _scores(items: Items, categories: Array) -> Array:
    return np.where(categories == MISSING, np.nan, items.scores[np.arange(len(items)), categories])


def _parameters(items: Items) -> Array:
    return items.n_parameters if isinstance(items, Parametric) else np.zeros(len(items))


def _tables(model: Model, categories: Array, data: Responses) -> Iterator[tuple[int, Array, Array]]:
    """For each booklet and item: persons by sum score and category, and P(category | sum score)."""
    items, (nodes, weights) = model.items, model.quadrature()
    probabilities, booklet = items.probabilities(nodes), data.booklets[1]
    sizes = np.bincount(booklet, data.answered > 0)
    large = sizes >= (SMALLEST_BOOKLET if np.count_nonzero(sizes) > 1 else 1)
    if left_out := int(sizes[~large].sum()):
        warn(
            f"Item fit leaves out {left_out:,} of {int(sizes.sum()):,} persons, because fewer than "
            f"{SMALLEST_BOOKLET} took the same set of items, so their sum scores cannot be grouped."
        )
    for number in progress(np.flatnonzero(large), "Booklets"):
        answers = categories[booklet == number].T.copy()
        given = np.flatnonzero(answers[:, 0] != MISSING)
        totals, width = sum(items.scores[i, answers[i]] for i in given), items.scores.shape[1]
        others = _without_each(weights[None], probabilities, items.scores, given)
        for i, rest in progress(others, "Items", len(given)):
            joint = np.zeros((len(rest) + items.scores[i].max(), width))
            for k, score in enumerate(items.scores[i, : items.n_categories[i]]):
                joint[score : score + len(rest), k] = rest @ probabilities[:, i, k]
            observed = np.bincount(totals * width + answers[i], minlength=joint.size)
            chances = joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
            yield i, observed.reshape(joint.shape), chances


def _without_each(
    outside: Array, probabilities: Array, scores: Array, positions: Array
) -> Iterator[tuple[int, Array]]:
    """Each item, with the joint distribution of its rest score (rows) and ability (columns).

    ``outside`` is that of the items not in ``positions``. Halving shares most of the work.
    """
    if len(positions) == 1:
        yield positions[0], outside
        return
    first, second = np.array_split(positions, 2)
    for kept, added in ((first, second), (second, first)):
        part = convolve(probabilities[:, added], scores[added]).T
        wider = np.zeros((len(outside) + len(part) - 1, outside.shape[1]))
        for score, chance in enumerate(part):
            wider[score : score + len(outside)] += chance * outside
        yield from _without_each(wider, probabilities, scores, kept)


def _chi_square(observed: Array, expected: Array) -> tuple[float, int]:
    """Pearson's statistic and its free cells, merging sparse score groups and then categories."""
    open_rows = np.count_nonzero(expected, axis=1) > 1  # a zero or perfect score fixes the answer
    table = np.stack([observed, expected], axis=-1)[open_rows]
    statistic, free = 0.0, 0
    for group in _merged(table, needed=2):
        cells = np.reshape(_merged(group[:, None], needed=1), (-1, 2))
        statistic += ((cells[:, 0] - cells[:, 1]) ** 2 / cells[:, 1]).sum()
        free += len(cells) - 1
    return statistic, free


def _merged(rows: Array, needed: int) -> list[Array]:
    """Add up neighbouring rows of (observed, expected) until ``needed`` cells of each are full."""
    groups, pile = [], np.zeros(rows.shape[1:])
    for row in rows:
        pile = pile + row
        if np.count_nonzero(pile[:, 1] >= SMALLEST_CELL) >= needed:
            groups.append(pile)
            pile = np.zeros(row.shape)
    return [*groups[:-1], groups[-1] + pile] if groups else []


def _squares(observed: Array, chances: Array, scores: Array) -> tuple[float, float, float, float]:
    """The sums of squared residuals, variances, squared standardised residuals, and persons."""
    squares = (scores - (chances @ scores)[:, None]) ** 2
    variance = (chances * squares).sum(axis=1)
    rows = variance > 1e-12
    seen, persons = (observed * squares)[rows].sum(axis=1), observed[rows].sum(axis=1)
    return seen.sum(), persons @ variance[rows], (seen / variance[rows]).sum(), persons.sum()


def _correlations(parts: Iterable[Array]) -> Array:
    """The correlation of each two columns, over the rows that have both, from blocks of rows."""
    moments = np.zeros((4, 1, 1))
    for part in progress(parts, "Blocks of persons"):
        given, x = np.isfinite(part).astype(float), np.nan_to_num(part)
        moments = moments + np.array([given.T @ given, x.T @ given, (x**2).T @ given, x.T @ x])
    counts, sums, squares, products = moments
    spread = counts * squares - sums**2
    spread[(spread < 1e-9 * counts**2) | (counts < 3) | np.eye(len(counts), dtype=bool)] = np.nan
    return (counts * products - sums * sums.T) / np.sqrt(spread * spread.T)


def _eigenvalues(items: Items, categories: Array) -> Array:
    """Largest first. A constant item adds a 0; pairs never seen together get the mean."""
    parts = (_scores(items, categories[rows]) for rows in blocks(*categories.shape))
    table = np.ma.masked_invalid(_correlations(parts))
    varying = table.count(axis=0) > 0
    filled = table.filled(table.mean() if varying.any() else 0)
    np.fill_diagonal(filled, 1)
    return np.linalg.eigvalsh(filled * np.outer(varying, varying))[::-1]
