"""What CRF-edit and span-edit share: edits, the gap encoder and the guide, but no settings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge

from harness.core.bounds import Count
from harness.core.part import Part, deferred
from harness.core.pretrained import Pretrained
from harness.core.recipe import Recipe

if TYPE_CHECKING:
    from systems.editing.guide import StyleClassifier

Words = tuple[str, ...]
#: The words `[start, end)` of a sentence. An empty gap is a place to insert.
Gap = tuple[int, int]
#: A gap, and the words to put in it.
Splice = tuple[int, int, Words]


@dataclass(frozen=True)
class Guide(Part["StyleClassifier"]):
    """A style classifier over a sentence's pooled features.

    It has no defaults, so that retuning one system cannot move another.
    """

    vectors: Pretrained | None
    #: Hidden layers. With none, it is logistic regression on the features.
    layers: Annotated[int, Ge(0)]
    width: Count
    words: Count
    #: Hash buckets for pairs of neighbouring words. 0 uses words alone.
    bigrams: Annotated[int, Ge(0)]
    recipe: Recipe

    fit = deferred("systems.editing.guide:fit")
    load = deferred("systems.editing.guide:StyleClassifier")
