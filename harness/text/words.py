"""How text is split into words. Nothing but white space is lost."""

from collections.abc import Sequence
from functools import lru_cache

import regex

CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
#: The scripts that are written without spaces, and their punctuation, as a character class.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]"
)
#: One character of such a script, with its combining marks. It counts as a word.
UNSPACED_WORD = rf"(?={UNSPACED})\X"
#: A letter or digit of any other script.
LETTER = rf"[^\W{UNSPACED[1:]}"
_UNSPACED_WORD = regex.compile(UNSPACED_WORD)


def _tokeniser(word: str) -> regex.Pattern:
    """Splits contractions as the Penn Treebank does."""
    stem = rf"{LETTER}+(?=(?i:n['’]t)\b)"
    return regex.compile(rf"{CLITIC}|{stem}|{word}|{UNSPACED_WORD}|\.{{2,}}|\S")


#: The metrics' tokens. Each punctuation mark stands alone.
TOKEN = _tokeniser(rf"{LETTER}+")
#: The systems' words. Compounds, numbers and dashes stay whole.
WORD = _tokeniser(rf"{LETTER}+(?:(?:-|(?<=\d)[.,:/](?=\d)|(?!{CLITIC})['’]){LETTER}+)*|--")


def split_words(text: str, cased: bool) -> list[str]:
    return [word for piece in text.split(" ") for word in _words_in(piece, cased)]


@lru_cache(2**17)
def _words_in(piece: str, cased: bool) -> Sequence[str]:
    """Remembering them is quicker, and lets a corpus's sentences share one copy of each word."""
    words = WORD.findall(piece.replace("’", "'"))
    return words if cased else [word.lower() for word in words]


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_WORD.match(word))


def split_at_spaces(text: str) -> list[str]:
    """Like `str.split`, but each unspaced character stands alone."""
    return (text if text.isascii() else _UNSPACED_WORD.sub(r" \g<0> ", text)).split()
