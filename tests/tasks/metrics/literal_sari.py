"""SARI, written as it is defined."""

from collections import Counter

import numpy as np
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a


def tokenised(text):
    return Tokenizer13a()(text.lower())


def literal_sari(items):
    """The F1 of adding, keeping and deleting, from the multisets themselves."""
    f1 = np.zeros((4, 3))
    for order in range(1, 5):

        def bag(texts, order=order):
            sentences = [tokenised(text).split() for text in texts]
            return Counter(
                tuple(words[i : i + order])
                for words in sentences
                for i in range(len(words) - order + 1)
            )

        counts = np.zeros((3, 3))
        for item in items:
            source, output = (bag([t] * len(item.references)) for t in (item.source, item.output))
            done, wanted = (
                (Counter(set(text) - set(source)), source & text, source - text)
                for text in (output, bag(item.references))
            )
            counts += [
                [(a & b).total(), a.total(), b.total()] for a, b in zip(done, wanted, strict=True)
            ]
        for operation, (correct, by_output, by_references) in enumerate(counts):
            if correct:
                precision, recall = correct / by_output, correct / by_references
                f1[order - 1, operation] = 200 * precision * recall / (precision + recall)
    return [f1.mean(), *f1.mean(0)]
