import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.text.conventions import Conventions
from harness.text.normalise import normalise
from harness.text.render import render
from harness.text.words import WORD, split_words

STYLES = ("a", "b")
TYPED = Conventions(STYLES, cased=True)
TOKENISED = Conventions(STYLES, spaced_punctuation=True, spaced_contractions=True)
seeded = settings(derandomize=True, max_examples=300, deadline=None)


@pytest.mark.parametrize(
    ("normal", "spellings"),
    [
        ("i did n't go .", ["I didn't go.", "i did n ' t go .", "i didn t go .", "i didn’t  go."]),
        ("it 's fine", ["It's fine", "it ' s fine", "it s fine"]),
        ("i 've won", ["I've won", "i ve won"]),
        ('" well - made "', ["“well-made”", "`` well - made ''"]),
    ],
)
def test_tokenisations_share_one_normal_form(normal, spellings):
    assert {normalise(text, cased=False) for text in [normal, *spellings]} == {normal}


def test_case_is_kept_only_where_it_is_style():
    assert normalise("Thou ART", cased=True) == "Thou ART"


@seeded
@given(st.text(), st.sampled_from([TYPED, TOKENISED]))
def test_unedited_text_comes_back_exactly(text, conventions):
    assert render(text, split_words(text, conventions.cased), conventions) == text


@seeded
@given(st.text() | st.text(" \t'’nts1.,-aÉ你\u0301"))
def test_splitting_piece_by_piece_gives_the_words_of_the_whole(text):
    assert split_words(text, True) == WORD.findall(text.replace("’", "'"))


@seeded
@given(st.text())
def test_no_text_spells_a_special_token(text):
    for words in (
        split_words(f"<s>{text}<unk>", False),
        normalise(f"<s>{text}<unk>", False).split(),
    ):
        assert not {"<s>", "</s>", "<unk>", "<pad>"} & set(words)


@pytest.mark.parametrize(
    ("source", "words", "conventions", "expected"),
    [
        ("u r gr8 lol", "You are great , are n't you ?", TYPED, "You are great, aren't you?"),
        ("he said no", 'He said " no " ( twice )', TYPED, 'He said "no" (twice)'),
        ("The  Soup was BAD.", "the soup was good !", TOKENISED, "The  Soup was good!"),
        ("Bad soup, Joe.", "great soup , joe .", TOKENISED, "Great soup, Joe."),
        ("i did like it .", "i did n't like it !", TOKENISED, "i did n't like it !"),
    ],
)
def test_rewrites_read_as_their_sources_are_typed(source, words, conventions, expected):
    assert render(source, words.split(), conventions) == expected
