"""A synthetic task that needs no download: parallel reviews from a seeded generator."""

import random
import re
from collections.abc import Sequence

from harness.core.corpus import Pair
from harness.core.task import Example, Splits, Task
from harness.files.pinned import Files
from tasks.readers import METRICS, both_ways

STYLES = ("negative", "positive")
_DEV, _TEST, _TRAIN = 200, 100, 3000

# `{name}` draws from a list, and `[negative|positive]` is where the two styles part.
_GRAMMAR = {
    "review": [
        "{clause}.",
        "{clause}.",
        "{when}, {clause}.",
        "{clause} {when}.",
        "{clause} and {clause}.",
        "{clause}, so {verdict}.",
        "{who} thought {clause}.",
        "{who} [hated|loved] the {thing} at this {venue}.",
        "{who} [regretted|enjoyed] ordering the {food} {when}.",
        "this is the [worst|best] {venue} {where}.",
        "what a [miserable|delightful] little {venue} {where}!",
    ],
    "clause": [
        "the {food} was {very}{taste}",
        "my {food} arrived [cold|hot] and {taste}",
        "the {worker} was {very}{manner}",
        "our {worker} [ignored|answered] every question about the {thing}",
        "the {room} looked {very}{look}",
        "the {gadget} in the {room} [never|always] worked",
        "the price of the {thing} seemed [outrageous|reasonable]",
        "the wait for the {food} was {very}[long|short]",
    ],
    "verdict": [
        "we will [never|gladly] come back",
        "i would [avoid|recommend] this {venue}",
        "{who} left [angry|happy]",
    ],
    "thing": ["{food}", "{food}", "{room}", "{gadget}"],
    "very": ["", "", "", "very ", "really ", "so ", "quite ", "rather "],
    "taste": ["[bland|tasty]", "[stale|fresh]", "[soggy|crisp]", "[awful|superb]"],
    "manner": ["[rude|polite]", "[slow|quick]", "[careless|attentive]", "[grumpy|cheerful]"],
    "look": ["[filthy|spotless]", "[gloomy|bright]", "[cramped|spacious]", "[shabby|elegant]"],
    "food": ["{dish}", "{snack}"],
    "dish": ["soup", "curry", "salad", "omelette", "risotto", "pasta", "stew", "chowder"],
    "snack": ["bread", "pie", "coffee", "sandwich", "cake", "toast", "waffle", "tart"],
    "worker": ["waiter", "cashier", "manager", "porter", "barista", "driver", "host", "cook"],
    "room": ["lobby", "terrace", "kitchen", "garden", "lounge", "balcony", "hallway", "cellar"],
    "gadget": ["heater", "radio", "lamp", "kettle", "fan", "printer", "television", "elevator"],
    "venue": ["cafe", "hotel", "bakery", "diner", "hostel", "bistro", "canteen", "inn", "market"],
    "who": ["i", "we", "my sister", "my uncle", "our guests", "the children", "my colleague"],
    "when": ["last night", "on monday", "this morning", "in june", "at noon", "after the concert"],
    "where": ["in town", "by the harbour", "near the station", "on our street", "downtown"],
}


def _small(part: str, epochs: float) -> dict[str, object]:
    recipe = {"epochs": epochs, "batch_size": 64, "learning_rate": 0.01}
    return {f"{part}.width": 64} | {f"{part}.recipe.{key}": value for key, value in recipe.items()}


_WIDE_ARAES = ("large", "pretrained", "mlp-gelu", "cnn", "cnn-gelu", "cnn-gelu-fc")
#: The grammar has some 150 words, so smaller networks learn it as well, and sooner.
_CPU_SIZES = {
    "arae.model.code": 64,
    "arae.model.hidden": 128,
    **{f"arae-{name}.model.{size}": 128 for name in _WIDE_ARAES for size in ("code", "hidden")},
    **_small("seq2seq.model", epochs=4),
    **_small("seq2seq-char.model", epochs=6),
    **_small("crf-greedy.filler", epochs=3),
    **_small("crf-viterbi.filler", epochs=3),
    **_small("span-edit.editor.infiller", epochs=4),
    "span-edit.editor.critic.layers": 1,
    "span-edit.editor.critic.recipe.epochs": 2,
    "span-edit.editor.recipe.epochs": 1.5,
}


def generate(count: int, seed: int = 0) -> list[Pair]:
    """Distinct pairs of a negative review and its positive twin."""
    rng = random.Random(seed)

    def expand(text: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda slot: expand(rng.choice(_GRAMMAR[slot[1]])), text)

    pairs: dict[Pair, None] = {}
    while len(pairs) < count:
        review = expand("{review}")
        negative, positive = (re.sub(r"\[(\w+)\|(\w+)\]", side, review) for side in (r"\1", r"\2"))
        pairs[negative, positive] = None
    # Short patterns are used up first, so the order of drawing would skew the splits.
    return rng.sample(list(pairs), count)


def _read(files: Files) -> Splits:
    pairs = generate(_DEV + _TEST + _TRAIN)
    dev, test, train = pairs[:_DEV], pairs[_DEV : _DEV + _TEST], pairs[_DEV + _TEST :]
    return Splits(both_ways(dev, STYLES), both_ways(test, STYLES), pairs=train)


def _test(files: Files) -> Sequence[Example]:
    return _read(files).test


DEMO = Task(
    "demo",
    STYLES,
    _read,
    METRICS,
    "A model-written grammar",
    "MIT",
    synthetic=True,
    preset_settings={"cpu": _CPU_SIZES},
    read_test=_test,
)
