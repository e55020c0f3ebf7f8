from dataclasses import replace

import pytest

from harness.text.words import split_words
from systems.crf_edit.path import spliced
from systems.span_edit import SpanEdit
from tests.systems.test_crf_edit import SYSTEM as CRF

SYSTEM = SpanEdit(CRF.filler, CRF.guide, CRF.language_model)


@pytest.fixture(scope="module")
def rewritten(demo, context):
    examples = demo.examples["dev"][:100]
    return examples, SYSTEM.load(context)([example.source for example in examples], "positive")


def old_style_left(examples, results):
    def words(text):
        return set(split_words(text, False))

    pairs = zip(examples, results, strict=True)
    return sum(bool(words(r.text) & words(e.source) - words(e.references[0])) for e, r in pairs)


def test_it_goes_on_where_crf_edit_stops_at_the_first_flip(rewritten, context):
    examples, results = rewritten
    greedy = replace(CRF, threshold=0.6).load(context)([e.source for e in examples], "positive")
    assert old_style_left(examples, results) < old_style_left(examples, greedy) / 2


def test_its_edits_replay_to_its_output(rewritten):
    for example, result in zip(*rewritten, strict=True):
        words = tuple(split_words(example.source, False))
        for edit in result.edits:
            end = edit.position + len(edit.old.split())
            assert " ".join(words[edit.position : end]) == edit.old
            words = spliced(words, (edit.position, end, tuple(edit.new.split())))
        assert result.edits and "".join(words) == "".join(result.text.split())
