"""A board's account of its data, judges and hardware."""

import platform
from collections.abc import Mapping
from dataclasses import replace
from importlib import metadata

from harness.boards.schema import Board, Judge, Method
from harness.boards.signature import write_signature
from harness.console.tables import aligned
from harness.core.contracts import total_scores
from harness.core.data_check import as_table, check_data
from harness.core.metric import Item
from harness.digest import digest
from harness.pipeline.concurrency import all_of
from harness.pipeline.evaluation import Evaluation
from harness.pipeline.rows import public_settings
from harness.statistics.bootstrap import RESAMPLES
from harness.storage.code_version import module_version

_NEAR_CHANCE = 60
_LIBRARIES = ("style-harness", "torch", "transformers", "ray", "ufal-kenlm", "sacrebleu", "numpy")


def description_key(evaluation: Evaluation) -> str:
    """Covers what `describe` reads beyond the protocol."""
    task, dataset = evaluation.task, evaluation.dataset
    wording = task.credit, task.licence, task.synthetic, task.content_warning, dataset.notes
    judges = [setup.key for setup in evaluation.judges.setups.values()]
    return digest(wording, dataset.differing, dataset.fingerprint, judges, module_version(__name__))


async def describe(evaluation: Evaluation) -> Board:
    """The board without rows. Its judges are fitted and checked on the way."""
    session, task, dataset = evaluation.session, evaluation.task, evaluation.dataset
    checked = check_data(dataset)
    if any(dataset.corpus.train):
        session.progress.say("\n".join([aligned(as_table(checked)), *dataset.notes]))
    else:
        # Only the test files were read.
        checked = {
            text: {name: value for name, value in figures.items() if name != "also_in_train"}
            for text, figures in checked.items()
            if text.startswith("test")
        }
    judges = await all_of(_judge(evaluation, name) for name in evaluation.metrics)
    references = [len(example.references) for example in evaluation.examples]
    hardware = session.hardware
    gpus = "".join(f", {hardware.gpus.count(name)} x {name}" for name in sorted(set(hardware.gpus)))
    method = Method(
        task.styles,
        task.credit,
        task.licence,
        task.synthetic,
        task.cased,
        session.precision,
        checked,
        list(dataset.differing),
        judges,
        RESAMPLES,
        {
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in _LIBRARIES},
        },
        f"{hardware.processor}, {hardware.slots} cores{gpus}",
        (min(references), max(references)),
        task.language,
        task.content_warning,
        dict(task.descriptions),
    )
    warnings = [
        f"A judge behind {judge.metric} is near chance ({accuracy:.1f}% on real sentences), "
        "so that score says little."
        for judge in judges
        if (accuracy := _least_accuracy(judge.checks)) < _NEAR_CHANCE
    ]
    warnings += [evaluation.judges.drift] if evaluation.judges.drift else []
    for warning in warnings:
        session.progress.say(f"{task.title}: {warning}")
    return Board(
        task.name,
        session.preset,
        len(evaluation.examples),
        evaluation.protocol,
        evaluation.judges.columns(bool(evaluation.standard)),
        evaluation.ranked_by,
        method,
        warnings,
        list(dataset.notes),
        standard=evaluation.standard,
    )


def with_earlier(board: Board, earlier: Board, has_training_text: bool) -> Board:
    """Keeps what an earlier run knew and this one does not, since it read no training text."""
    scored = {judge.metric for judge in board.method.judges}
    judges = [j for j in earlier.method.judges if j.key and j.metric not in scored]
    names = {name for judge in judges for name in judge.columns}
    method = replace(board.method, judges=[*board.method.judges, *judges])
    if not has_training_text:
        method = replace(method, data=earlier.method.data, sample_files=earlier.method.sample_files)
    columns = [*board.columns, *(column for column in earlier.columns if column.name in names)]
    return replace(board, method=method, columns=columns)


def signature(evaluation: Evaluation) -> str:
    """Empty if this environment moves the standard's probes."""
    protocol, judges, session = evaluation.protocol, evaluation.judges, evaluation.session
    if judges.drift:
        return ""
    usable = (
        [name for name in judges.standard.metrics if name not in evaluation.left_out]
        if judges.standard
        else []
    )
    fields: dict[str, object] = {
        "standard": protocol.standard or "none",
        **({} if protocol.standard else {"task": protocol.task}),
        "split": protocol.split,
        "limit": protocol.limit or "none",
        "data": protocol.data[:8],
        "metrics": "standard"
        if protocol.standard and set(protocol.metrics) == set(usable)
        else ",".join(protocol.metrics),
    }
    if not protocol.standard:
        fields |= {"preset": session.preset, "precision": session.precision}
        fields["judges"] = protocol.judges[:8]
    references = [len(example.references) for example in evaluation.examples]
    for name, metric in evaluation.metrics.items():
        said = metric.signature(evaluation.task.conventions, (min(references), max(references)))
        if said and metric.references == "required":
            fields[name] = f"normalised+{said.replace('|', '+')}"
    return write_signature(fields | {"version": metadata.version("style-harness")})


async def _judge(evaluation: Evaluation, name: str) -> Judge:
    metric = evaluation.metrics[name]
    fitted = await evaluation.judges.fit(name)
    checks = {
        f"{type(part).__name__} {check}": round(value, 2)
        for part, key in evaluation.judges.setups[name].part_keys.items()
        for check, value in fitted[key].info["checks"].items()
    }
    split, real = _real_sentences(evaluation) if metric.recognises_style else ("", [])
    if real:
        found = total_scores(metric, await evaluation.judges.statistics(name, real))
        checks[f"{split}_accuracy"] = round(found[metric.columns[0].name], 2)
    remark = metric.remark(evaluation.dataset.corpus.conventions, checks)
    columns, key = (
        [column.name for column in metric.columns],
        evaluation.judges.outside_keys.get(name, ""),
    )
    return Judge(name, public_settings(metric), checks, remark, columns, key)


def _real_sentences(evaluation: Evaluation) -> tuple[str, list[Item]]:
    """Held-out sentences as rewrites into their own style, and the split that they are from."""
    corpus, examples = evaluation.dataset.corpus, evaluation.whole_split
    if {example.source_style for example in examples} == set(corpus.styles):
        labelled = [(example.source, example.source_style) for example in examples]
        split = evaluation.session.options.split
    elif not any(corpus.dev):
        return "", []
    else:
        texts, styles = corpus.labelled("dev")
        labelled = [(text, corpus.styles[style]) for text, style in zip(texts, styles, strict=True)]
        split = "dev"
    return split, [Item(text, text, style) for text, style in labelled]


def _least_accuracy(checks: Mapping[str, float]) -> float:
    return min((value for name, value in checks.items() if name.endswith("accuracy")), default=100)
