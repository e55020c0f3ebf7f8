"""Systems that misbehave in known ways. Actors import them from here."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from harness import Artifact, Needs, Part, System

SECONDS_BEFORE_CRASH = 0.6


@dataclass(frozen=True)
class Poisoned(System):
    needs = Needs(gpu=0)

    crashes_on: str
    hangs_on: str
    raises_on: str

    def load(self, context):
        def transfer(texts, target):
            if self.crashes_on in texts:
                os._exit(1)
            if self.hangs_on in texts:
                time.sleep(600)
            if self.raises_on in texts:
                raise ValueError("cannot say that")
            return texts

        return transfer


@dataclass(frozen=True)
class BreakingCuda(System):
    """As with CUDA, after one error every call in the process fails."""

    needs = Needs(gpu=0)

    breaks_on: str

    def load(self, context):
        def transfer(texts, target):
            if self.breaks_on in texts or hasattr(os, "cuda_is_broken"):
                os.cuda_is_broken = True
                raise RuntimeError("CUDA error: an illegal memory access was encountered")
            return texts

        return transfer


@dataclass(frozen=True)
class Counting(Part):
    """Counts to ten with a checkpoint at each step, and loses its actor at five."""

    needs = Needs(gpu=0)

    log: str

    def fit(self, corpus, context):
        for step in range(int(context.checkpoint or 0), 10):
            with Path(self.log).open("a") as log:
                log.write(str(step))
            time.sleep(SECONDS_BEFORE_CRASH if step == 0 else 0)
            context.save_checkpoint(str(step + 1).encode())
            if step == 5:
                time.sleep(1)
                os._exit(1)
        return Artifact()

    def load(self, artifact, context):
        pass


@dataclass(frozen=True)
class Resuming(System):
    needs = Needs(gpu=0)

    part: Counting

    def load(self, context):
        return lambda texts, target: texts


@dataclass(frozen=True)
class Demanding(System):
    needs = Needs(gpu=1, gpu_required=True)

    def load(self, context):
        return lambda texts, target: texts


@dataclass(frozen=True)
class NeverLoading(System):
    needs = Needs(gpu=0)

    def load(self, context):
        time.sleep(600)


def never_answers(items):
    time.sleep(600)


def short_of_memory(texts, target):
    if len(texts) > 2:
        raise RuntimeError("CUDA out of memory")
    return texts


def one_too_few(texts, target):
    return texts[1:]


def numbers(texts, target):
    return [len(text) for text in texts]


def always_raises(texts, target):
    raise KeyError("nothing works")


_HOARD = []


@dataclass(frozen=True)
class Hoarding(System):
    """Keeps memory for good, and answers with the number of its process."""

    needs = Needs(gpu=0)

    at_load: int
    each_shard: int

    def load(self, context):
        _HOARD.append(b"x" * self.at_load)

        def transfer(texts, target):
            _HOARD.append(b"x" * self.each_shard)
            return [str(os.getpid())] * len(texts)

        return transfer
