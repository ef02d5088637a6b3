"""What every method returns, and a table that compares fits."""

from abc import ABC, abstractmethod
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ..core.base import Array, Frozen
from ..core.model import Model
from ..core.parametric import Parametric
from ..theory.scoring import abilities
from .as_taken import booklets_as_taken
from .sample import Sample


class Fit(Frozen, ABC):
    """A fitted model, with the data that it was fitted to.

    Attributes
    ----------
    method : str
        The method's name.
    model : Model
        The fitted items and population.
    data : Responses
    notes : tuple of str
        Every warning that the fit raised.
    """

    def __init__(self, method: str, sample: Sample, model: Model) -> None:
        self.method, self.sample, self.model = method, sample, model
        self.data, self.notes = sample.data, tuple(sample.notes)
        model.items.with_scale(sample.data.scale)
        model.booklets = booklets_as_taken(model, sample)

    @abstractmethod
    def _item_columns(self) -> dict[str, Any]:
        """The columns of the item table."""

    def item_table(self) -> pd.DataFrame:
        """A row for each item: its estimates, their errors (``_se``), and a ``note`` if flagged."""
        table = pd.DataFrame(self._item_columns(), index=self.data.items.rename("item"))
        table["note"] = ["; ".join(self.sample.item_notes.get(i, [])) for i in range(len(table))]
        return table

    def abilities(self, method: str = "eap") -> pd.DataFrame:
        """Score the fitted sample, in input order. See :func:`irtlab.abilities`."""
        return abilities(self.model, self.data, method)

    def summary(self) -> dict[str, str]:
        """The facts that the fit shows of itself."""
        return {
            "persons": f"{len(self.data):,}",
            "items": f"{len(self.data.items):,}",
            "population": repr(self.model.population),
        }

    def _facts(self) -> list[tuple[str, str]]:
        return [*self.summary().items(), *(("note", note) for note in self.notes)]

    def __repr__(self) -> str:
        return "\n".join([self.method, *(f"  {name}: {value}" for name, value in self._facts())])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th scope="row">{escape(name)}</th><td>{escape(value)}</td></tr>'
            for name, value in self._facts()
        )
        head = f'<thead><tr><th colspan="2">{escape(self.method)}</th></tr></thead>'
        return f'<table class="dataframe">{head}<tbody>{rows}</tbody></table>'


class LikelihoodFit(Fit):
    """A fit that maximised a likelihood.

    Attributes
    ----------
    log_likelihood : float
    n_parameters : int
    converged : bool
        False if the estimates had not settled, or if a slope ran away.
    """

    likelihood = "marginal"  #: fits can be compared only if they maximised the same kind
    has_prior = False  #: whether a prior steadied the items, so that the likelihood is off its peak

    def __init__(
        self,
        method: str,
        sample: Sample,
        model: Model,
        log_likelihood: float,
        n_parameters: int,
        converged: bool,
    ) -> None:
        super().__init__(method, sample, model)
        self.log_likelihood, self.n_parameters = float(log_likelihood), int(n_parameters)
        self.converged = bool(converged)

    def criteria(self) -> dict[str, Any]:
        """The log-likelihood, with the criteria of Akaike, Hannan and Quinn, and Schwarz."""
        size = self.effective_parameters
        criteria = information_criteria(self.log_likelihood, size, self.sample.size)
        return criteria | {"prior": self.has_prior, "converged": self.converged}

    @property
    def effective_parameters(self) -> float:
        """The number of parameters that the criteria charge for."""
        return self.n_parameters

    def summary(self) -> dict[str, str]:
        return super().summary() | {
            f"{self.likelihood} log-likelihood": f"{self.log_likelihood:,.2f}",
            "parameters": str(self.n_parameters),
            "converged": "yes" if self.converged else "NO",
        }


def information_criteria(log_likelihood: float, parameters: float, persons: int) -> dict[str, Any]:
    """Minus twice the log-likelihood, plus each criterion's price for every parameter."""
    prices = {"aic": 2, "hq": 2 * np.log(np.log(persons)), "bic": np.log(persons)}
    criteria = {name: price * parameters - 2 * log_likelihood for name, price in prices.items()}
    return {"log_likelihood": log_likelihood, "parameters": parameters, **criteria}


def item_columns(items: Parametric) -> dict[str, Array]:
    """The estimates that an item table shows for parametric items. Constant items have none."""
    columns = {"difficulty": items.difficulty}
    columns["slope"] = np.where(items.n_categories > 1, items.slope, np.nan)
    if items.steps.shape[1] > 1:
        columns |= {f"{items.step_name}_{k}": steps for k, steps in enumerate(items.steps.T, 1)}
    return columns


def compare(*fits: LikelihoodFit) -> pd.DataFrame:
    """Compare fits of the same data by AIC, Hannan-Quinn (``hq``) and BIC. Lower is better.

    Where ``prior`` is True, a prior held the fit back from the peak of its likelihood. Such a fit
    is charged for its effective number of parameters. Its criteria are approximate, and its
    log-likelihood suits no likelihood-ratio test: fit with ``prior=None`` for that.
    """
    if not fits or not all(isinstance(fit, LikelihoodFit) for fit in fits):
        raise ValueError("compare takes likelihood fits, as in compare(fit_rasch(x), fit_2pl(x)).")
    for fit in fits[1:]:
        if fit.likelihood != fits[0].likelihood:
            raise ValueError(
                f"The {fit.likelihood} likelihood of {fit.method} cannot be compared with the "
                f"{fits[0].likelihood} likelihood of {fits[0].method}."
            )
        if not np.array_equal(fit.data.values, fits[0].data.values):
            raise ValueError(f"{fit.method} and {fits[0].method} were fitted to different data.")
    methods = pd.Index([fit.method for fit in fits], name="method")
    return pd.DataFrame([fit.criteria() for fit in fits], index=methods)
