"""The outputs that other systems' authors released, and whom to credit for each."""

from functools import partial
from pathlib import Path

from harness.errors import HarnessError
from harness.files.pinned import Files, read_pins
from harness.outputs.released import Field, Released

PINS = read_pins(Path(__file__).with_name("pins.tsv"))

_CREDITS = {
    "b-gst": "Sudhakar et al. 2019",
    "back-translation": "Prabhumoye et al. 2018",
    "chatgpt": "ChatGPT, as run by TSTBench",
    "cross-aligned": "Shen et al. 2017",
    "delete-only": "Li et al. 2018",
    "delete-retrieve": "Li et al. 2018",
    "dirr": "Liu et al. 2021",
    "dualrl": "Luo et al. 2019",
    "g-gst": "Sudhakar et al. 2019",
    "lewis": "Reid and Zhong 2021",
    "multi-decoder": "Fu et al. 2018",
    "nast": "Huang et al. 2021",
    "retrieve-only": "Li et al. 2018",
    "style-embedding": "Fu et al. 2018",
    "style-transformer-cond": "Dai et al. 2019",
    "style-transformer-multi": "Dai et al. 2019",
    "tag": "Madaan et al. 2020",
    "template": "Li et al. 2018",
    "unpaired-rl": "Xu et al. 2018",
    "unsupervised-mt": "Zhang et al. 2018",
    "yang-greedy": "Yang 2022",
    "yang-viterbi": "Yang 2022",
}
_REMARKS = {
    ("imdb", "yang-greedy"): "The released text has lost its accents.",
    (
        "imdb",
        "yang-viterbi",
    ): "The released text has lost its accents, and about a fifth of its lines are cut short.",
}
#: Outputs that follow the order of these files, and not the test set's.
_ORDERS = {("amazon", "chatgpt"): ("amazon/reference.0", "amazon/reference.1")}


def _published(task: str, name: str, files: Files) -> Released:
    paths = [f"published/{task}/{name}/from.{style}" for style in (0, 1)]
    return Released(
        name,
        tuple(map(files.path, paths)),
        f"{_CREDITS[name]}; outputs from github.com/{PINS[paths[0]].repository}",
        "prompted" if name == "chatgpt" else "unsupervised",
        remark=_REMARKS.get((task, name), ""),
        order=tuple(map(files.path, _ORDERS.get((task, name), ()))),
    )


def _pinned_field(task: str) -> Field:
    names = [name for name in _CREDITS if f"published/{task}/{name}/from.0" in PINS]
    return Field({name: partial(_published, task, name) for name in names}, PINS)


def _with_gyafc(domain: str, model: str, files: Files) -> Released | None:
    folder = files.supplied("gyafc", domain) / "model_outputs"
    # They are named by their target style.
    paths = (folder / f"formal.{model}", folder / f"informal.{model}")
    if not any(path.exists() for path in paths):
        return None
    if not all(path.exists() for path in paths):
        raise HarnessError(f"{folder} has {model} for one direction only.")
    supervision = "rules" if model == "rule_based" else "pairs"
    return Released(model.replace("_", "-"), paths, "Rao and Tetreault 2018", supervision)


def _gyafc_field(domain: str) -> Field:
    models = ("rule_based", "pbmt", "nmt_baseline", "nmt_copy", "nmt_combined")
    return Field({model: partial(_with_gyafc, domain, model) for model in models})


YELP, AMAZON, IMDB, SHAKESPEARE = map(_pinned_field, ("yelp", "amazon", "imdb", "shakespeare"))
GYAFC, GYAFC_EM = map(_gyafc_field, ("Family_Relationships", "Entertainment_Music"))
