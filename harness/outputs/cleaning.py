"""Undoing the markup and wrapping that a system's outputs share and its sources lack."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from harness.errors import HarnessError
from harness.outputs.markup import MARKUP
from harness.text.answers import MARKS, Unwrap, is_prompt, wrappings
from harness.text.containers import is_container

#: Wrapping on a smaller share of the outputs is taken for the system's own wording.
_SHARED = 0.03
_LABEL = re.compile(r"([^:：]{1,200})[:：]")
#: A tag that chose the style or ended the generation. `<unk>` stands for a word, and stays.
_TAG = r"(?!.(?i:unk))(?:<[\w.=-]{1,30}>|\[[A-Z_]{2,20}\]|__\w{1,30}|###+)"
_OUTER_TAGS = re.compile(rf"^(?:{_TAG} )+|(?: {_TAG}){{1,5}}$")
_LINE_NUMBER = re.compile(r"(\d{1,7})(?:\s*[.):,|-])?(?:\s+|$)")


def clean(
    outputs: Sequence[str], sources: Sequence[str], styles: Sequence[str], name: str
) -> tuple[list[str], str]:
    """The answers, and a remark on what was undone."""
    texts, undone = list(outputs), []

    def apply(kinds: Mapping[str, Unwrap], least: float) -> None:
        for kind, undo in kinds.items():
            changed = [undo(*pair).strip() for pair in zip(texts, sources, strict=True)]
            if (count := sum(map(str.__ne__, texts, changed, strict=True))) >= least:
                texts[:] = changed
                undone.append(f"{kind} ({count:,})")

    if _are_numbered(texts) and not _are_numbered(sources):
        apply({"line numbers": lambda text, _: _LINE_NUMBER.sub("", text, count=1)}, 1)
    apply(MARKUP, 1)
    apply(MARKS, 1)
    apply({"control tags": _without_tags}, len(texts) / 2)
    if 2 * sum(map(is_prompt, texts, sources, strict=True)) > len(texts):
        raise HarnessError(
            f"{name} holds prompts with no answer after them, such as {texts[0][-200:]!r}. Give "
            "what the system wrote, or name its column with --column."
        )
    labels = [*styles, *_shared_labels(texts)]
    apply(wrappings(labels), min(len(texts), max(2, _SHARED * len(texts))))
    packed = [t for t, s in zip(texts, sources, strict=True) if _is_packed(t) and not _is_packed(s)]
    if 2 * len(packed) > len(texts):
        raise HarnessError(
            f"{name} holds lists or objects in place of sentences, such as {packed[0][:200]!r}. "
            "Save the sentences alone, or save the records as JSON Lines."
        )
    return texts, f"Undone before scoring: {', '.join(undone)}." if undone else ""


def _without_tags(text: str, source: str) -> str:
    return text if _OUTER_TAGS.search(source) or "</" in text else _OUTER_TAGS.sub("", text)


def _are_numbered(texts: Sequence[str]) -> bool:
    numbers = [int(found[1]) for text in texts if (found := _LINE_NUMBER.match(text))]
    steps = sum(after == before + 1 for before, after in pairwise(numbers))
    return len(numbers) == len(texts) > 2 and steps >= 0.7 * (len(texts) - 1)


def _shared_labels(texts: Sequence[str]) -> list[str]:
    """Openings that end in a colon and that many outputs have, in whatever language."""
    counts = Counter(found[1] for text in texts if (found := _LABEL.match(text)))
    is_constant = len(set(texts)) < len(texts) / 4
    least = max(3, 0.2 * len(texts))
    return [] if is_constant else [label for label, count in counts.items() if count >= least]


def _is_packed(text: str) -> bool:
    return is_container(text) or bool(re.match(r"""\{["']\w+["']:|[A-Z]\w+\(\w+=|tensor\(""", text))
