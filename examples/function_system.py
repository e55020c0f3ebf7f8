# harness run --systems examples/function_system.py:swap --tasks demo
OPPOSITES = {"rude": "polite", "stale": "fresh", "never": "always", "worst": "best"}


def swap(texts, target):
    table = OPPOSITES if target == "positive" else {new: old for old, new in OPPOSITES.items()}
    return [" ".join(table.get(word, word) for word in text.split()) for text in texts]
