# harness run --systems examples/class_system.py:DropUnseen --tasks demo


class DropUnseen:
    """Deletes each word that the target style's training text never uses."""

    def fit(self, corpus):
        self.words = {
            style: {word for text in texts for word in text.split()}
            for style, texts in zip(corpus.styles, corpus.train, strict=True)
        }

    def transfer(self, texts, target):
        return [" ".join(w for w in text.split() if w in self.words[target]) for text in texts]
