"""An n-gram model per style, stored as compressed ARPA and queried with kenlm."""

import io
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from compression import zstd
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from harness.core.corpus import Corpus
from harness.core.part import Artifact, Context, Needs, Part

#: A style's index to its `kenlm.Model`.
StyleModels = Callable[[int], Any]


@dataclass(frozen=True)
class NgramModels(Part[StyleModels]):
    """A Kneser-Ney model of each style that has training text. Each subclass is fitted apart."""

    seeded = False
    needs = Needs(gpu=0)

    #: kenlm is built for orders up to 6.
    order: Annotated[int, Interval(ge=2, le=6)] = 5

    @abstractmethod
    def tokenise(self, text: str, cased: bool) -> Sequence[str]: ...

    def fit(self, corpus: Corpus, context: Context) -> Artifact:
        from harness.learning.kneser_ney import estimate

        cased = corpus.conventions.cased
        return Artifact(
            {
                f"{style}.arpa.zst": compress(
                    estimate((self.tokenise(t, cased) for t in texts), self.order)
                )
                for style, texts in enumerate(corpus.train)
                if texts
            }
        )

    def load(self, artifact: Artifact, context: Context) -> StyleModels:
        return cache(lambda style: load_arpa(artifact.files[f"{style}.arpa.zst"]))


def compress(pieces: Iterable[bytes]) -> bytes:
    """As plain text, the models of a full corpus would take a gigabyte."""
    # A zstd file may be any number of frames, one after another.
    return b"".join(zstd.compress(piece, level=1) for piece in pieces)


def load_arpa(compressed: bytes) -> Any:
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.arpa")
        with zstd.open(io.BytesIO(compressed)) as arpa, path.open("wb") as file:
            shutil.copyfileobj(arpa, file)
        return kenlm.Model(str(path), config)
