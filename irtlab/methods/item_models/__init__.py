"""The item models that marginal maximum likelihood can fit, by the name that ``items=`` takes."""

from .base import ItemModel
from .graded import GradedModel
from .logistic import RaschModel, ThreeParameterModel, TwoParameterModel

ITEM_MODELS: dict[str, type[ItemModel]] = {
    "rasch": RaschModel,
    "2pl": TwoParameterModel,
    "3pl": ThreeParameterModel,
    "graded": GradedModel,
}
