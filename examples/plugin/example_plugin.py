def backwards(texts, target):
    return [" ".join(reversed(text.split())) for text in texts]


def words(items):
    return [len(item.output.split()) for item in items]
