"""Kill an actor, a node or the driver at a seeded random moment, and compare with an unbroken run.

python -m benchmarks.chaos --runs 20
"""

import random
import time
from contextlib import suppress

import click
import psutil

from benchmarks.testbed import ADDRESS, PLACES, Testbed, cluster

VICTIMS = ("actor", "node", "driver")
RUN = [
    *("harness", "run", "--systems", "arae,retrieve", "--tasks", "demo", "--preset", "smoke"),
    *("--metrics", "accuracy,bleu", "--precision", "float32", "--shard-size", "10", *PLACES),
    *("--set", "arae.warm_start.steps=60"),
]


def unbroken_run(testbed: Testbed) -> tuple[dict[str, object], float]:
    """Its results, and for how many seconds it had actors."""
    testbed.forget_results()
    driver = _start(testbed)
    started = time.monotonic()
    _finish(driver)
    seconds = time.monotonic() - started
    return testbed.results("demo"), seconds


def broken_run(
    testbed: Testbed, victim: str, seed: int, seconds: float
) -> dict[str, object] | None:
    """None if the run ended before the blow could fall."""
    rng = random.Random(seed)
    testbed.forget_results()
    driver = _start(testbed)
    time.sleep(rng.uniform(0, 0.7 * seconds))
    busy = [(worker, actor) for worker in testbed.workers for actor in worker.actors()]
    if not busy or driver.poll() is not None:
        _finish(driver)
        return None
    worker, actor = rng.choice(busy)
    if victim == "actor":
        actor.kill()
    elif victim == "node":
        worker.power_off()
        testbed.workers.remove(worker)
    else:
        for process in driver.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        driver.communicate()
        driver = _start(testbed, wait=False)
    _finish(driver)
    if victim == "node":
        testbed.add_worker(1, 0)
    return testbed.results("demo")


def _start(testbed: Testbed, wait: bool = True) -> psutil.Popen:
    driver = testbed.head.start(*RUN, "--address", ADDRESS)
    while wait and driver.poll() is None and not any(worker.actors() for worker in testbed.workers):
        time.sleep(0.1)
    return driver


def _finish(driver: psutil.Popen) -> None:
    errors = driver.communicate(timeout=600)[1]
    assert driver.returncode == 0, errors


@click.command()
@click.option("--runs", default=20)
def main(runs: int) -> None:
    with cluster([(1, 0), (1, 0)]) as testbed:
        expected, seconds = unbroken_run(testbed)
        outcomes, seed = [], 0
        while len(outcomes) < runs:
            victim, seed = VICTIMS[len(outcomes) % 3], seed + 1
            if (results := broken_run(testbed, victim, seed, seconds)) is None:
                seconds *= 0.8
                continue
            outcomes.append(results == expected)
            click.echo(f"seed {seed}, {victim} killed: {'same' if outcomes[-1] else 'DIFFERENT'}")
    click.echo(f"{sum(outcomes)} of {runs} runs ended with the unbroken run's outputs and scores.")
    raise SystemExit(not all(outcomes))


if __name__ == "__main__":
    main()
