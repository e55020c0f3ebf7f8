"""Interpolated modified Kneser-Ney estimation, as `lmplz` computes it (Heafield et al. 2013).

An n-gram's adjusted count `a` is its raw count at the top order or when it begins with `<s>`, and
otherwise the number of distinct words seen to its left. With three discounts D per order,

    p(w | h) = (a(hw) - D) / T(h) + gamma(h) p(w | h without its first word)

where T(h) totals the adjusted counts after h, and gamma(h) is the discounted share of T(h).
Unigrams interpolate with the uniform distribution over the words, `</s>` and `<unk>`.

The n-grams of an order are rows of arrays. A row is found from its prefix's row and its last
word, so each order takes one sort of 64-bit integers.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MARKERS = ["<unk>", "<s>", "</s>"]
_START, _END = 1, 2
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_LINES_AT_ONCE = 2**18


@dataclass
class Order:
    """The n-grams of one length. `prefix` and `suffix` are rows of the order below."""

    prefix: NDArray
    suffix: NDArray
    last_word: NDArray
    counts: NDArray
    begins_sentence: NDArray


def discounts(adjusted_counts: NDArray) -> tuple[float, ...]:
    seen = np.bincount(np.minimum(adjusted_counts, 5), minlength=6)
    if not seen[1:4].all():
        return _FALLBACK_DISCOUNTS
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    values = tuple(float(k - (k + 1) * ratio * seen[k + 1] / seen[k]) for k in (1, 2, 3))
    in_range = all(0 <= value <= k for k, value in enumerate(values, 1))
    return values if in_range else _FALLBACK_DISCOUNTS


def count_ngrams(sentences: Iterable[Sequence[str]], order: int) -> tuple[pa.Array, list[Order]]:
    """The words, and the n-grams of each order with their adjusted counts."""
    stream = list(_MARKERS)
    for sentence in sentences:
        stream += ("<s>", *map(sys.intern, sentence), "</s>")
    encoded = pa.array(stream, pa.large_string()).dictionary_encode()
    tokens = encoded.indices.to_numpy()[len(_MARKERS) :].astype(np.int64)
    size = len(encoded.dictionary)
    words, root = np.arange(size), np.zeros(size, np.int64)
    orders = [Order(root, root, words, np.bincount(tokens, minlength=size), words == _START)]

    starts, row_at = np.arange(len(tokens)), tokens
    for length in range(2, order + 1):
        shorter = orders[-1]
        starts = starts[tokens[starts + length - 2] != _END]
        keys = row_at[starts] * size + tokens[starts + length - 1]
        keys, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
        prefix, last_word = np.divmod(keys, size)
        suffix = np.empty_like(keys)
        suffix[rows] = row_at[starts + 1]
        orders.append(Order(prefix, suffix, last_word, counts, shorter.begins_sentence[prefix]))
        left_contexts = np.bincount(suffix, minlength=len(shorter.counts))
        shorter.counts = np.where(shorter.begins_sentence, shorter.counts, left_contexts)
        row_at = np.zeros_like(tokens)
        row_at[starts] = rows
    orders[0].counts[_START] = 0
    return encoded.dictionary, orders


def estimate(sentences: Iterable[Sequence[str]], order: int = 5) -> Iterator[bytes]:
    """An ARPA file that kenlm can load, in pieces."""
    words, orders = count_ngrams(sentences, order)
    orders = [ngrams for ngrams in orders if len(ngrams.counts)]
    probabilities, backoffs = [np.array([1 / (len(words) - 1)])], []
    for ngrams in orders:
        shorter = probabilities[-1]
        discount = np.array([0, *discounts(ngrams.counts)])[np.minimum(ngrams.counts, 3)]
        total = np.bincount(ngrams.prefix, ngrams.counts, len(shorter))
        freed = np.bincount(ngrams.prefix, discount, len(shorter))
        gamma = np.divide(freed, total, out=np.ones(len(shorter)), where=total > 0)
        discounted = (ngrams.counts - discount) / total[ngrams.prefix]
        probabilities.append(discounted + gamma[ngrams.prefix] * shorter[ngrams.suffix])
        backoffs.append(gamma)
    probabilities[1][_START] = 1
    return _arpa(words, orders, probabilities[1:], backoffs[1:])


def _arpa(
    words: pa.Array, orders: list[Order], probabilities: list[NDArray], backoffs: list[NDArray]
) -> Iterator[bytes]:
    def join(separator: str, *columns: pa.Array) -> pa.Array:
        return pc.binary_join_element_wise(*columns, pa.scalar(separator, pa.large_string()))

    def logarithms(values: NDArray) -> pa.Array:
        logs = np.log10(values.clip(1e-99, 1)).astype(np.float32)
        return pa.array(logs).cast(pa.large_string())

    sizes = "".join(f"ngram {n}={len(ngrams.counts)}\n" for n, ngrams in enumerate(orders, 1))
    yield f"\\data\\\n{sizes}".encode()
    texts = words
    for index, ngrams in enumerate(orders):
        if index:
            texts = join(" ", texts.take(ngrams.prefix), words.take(ngrams.last_word))
        yield f"\n\\{index + 1}-grams:\n".encode()
        for start in range(0, len(texts), _LINES_AT_ONCE):
            rows = slice(start, start + _LINES_AT_ONCE)
            backoff = [logarithms(values[rows]) for values in backoffs[index : index + 1]]
            lines = join("\t", logarithms(probabilities[index][rows]), texts[rows], *backoff)
            block = pa.LargeListArray.from_arrays([0, len(lines)], lines)
            body = pc.binary_join(block, pa.scalar("\n", pa.large_string()))[0].as_buffer()
            yield body.to_pybytes() + b"\n"
    yield b"\n\\end\\\n"
