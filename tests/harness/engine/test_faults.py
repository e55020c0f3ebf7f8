"""One run holds every kind of failure, and each must cost only what it has to."""

import pytest

import harness
from tests.harness.engine import unruly
from tests.support import Places

LIMIT = 6


@pytest.fixture(scope="module")
def run(tmp_path_factory, demo):
    folder = tmp_path_factory.mktemp("faults")
    sources = [example.source for example in demo.examples["test"]]
    systems = {
        "copy": "copy",
        "poisoned": unruly.Poisoned(sources[1], sources[3], sources[101]),
        "resuming": unruly.Resuming(unruly.Counting(str(folder / "log"))),
        "breaks_cuda": unruly.BreakingCuda(sources[1]),
        "demanding": unruly.Demanding(),
        **{
            name: getattr(unruly, name)
            for name in ("short_of_memory", "one_too_few", "numbers", "always_raises")
        },
    }
    places = Places(folder)
    outcome = harness.run(
        systems, "demo", metrics=["self_bleu"], limit=LIMIT, timeout=3, **places.options
    )
    return outcome, places, folder


def texts(run, system):
    return [result.text for result in harness.results("demo", system, **run[1].options)]


def test_a_sentence_that_crashes_hangs_or_raises_is_isolated_and_shown(run):
    outcome, places, _ = run
    results = harness.results("demo", "poisoned", **places.options)
    errors = {index: result.error for index, result in enumerate(results) if result.error}
    assert list(errors) == [1, 3, LIMIT + 1]
    assert (
        "died" in errors[1]
        and "no answer in 3 s" in errors[3]
        and "cannot say" in errors[LIMIT + 1]
    )
    assert texts(run, "poisoned") == [
        "" if i in errors else t for i, t in enumerate(texts(run, "copy"))
    ]
    assert outcome.boards["demo"].row("poisoned").metrics["self_bleu"].value == 75
    assert "poisoned (3 failed)" in outcome.paths["demo"].read_text()


def test_a_fit_that_loses_its_actor_goes_on_from_its_checkpoint(run):
    assert (run[2] / "log").read_text() == "0123456789"
    assert texts(run, "resuming") == texts(run, "copy")


def test_a_resumed_fit_counts_its_time_before_the_checkpoint(run):
    assert run[0].boards["demo"].row("resuming").fit_seconds >= unruly.SECONDS_BEFORE_CRASH


def test_out_of_memory_retries_with_smaller_batches(run):
    assert texts(run, "short_of_memory") == texts(run, "copy")


def test_a_cuda_error_costs_only_its_own_sentence(run):
    failed = [bool(r.error) for r in harness.results("demo", "breaks_cuda", **run[1].options)]
    assert failed == [index == 1 for index in range(2 * LIMIT)]


@pytest.mark.parametrize(
    ("system", "reason"),
    [
        ("one_too_few", "returned 5 results for 6 texts"),
        ("numbers", "in place of a text"),
        ("always_raises", "KeyError: 'nothing works' (unruly.py"),
        ("demanding", "needs 1 CPU and 1 GPU on one node, and the nodes offer"),
    ],
)
def test_a_broken_system_costs_only_its_own_row(system, reason, run):
    outcome = run[0]
    assert any(system in problem and reason in problem for problem in outcome.problems)
    assert system not in [row.system for row in outcome.boards["demo"].rows]


def test_the_timeout_covers_loading_and_metrics(run, places, monkeypatch):
    monkeypatch.setattr("harness.engine.pool._SECONDS_TO_LOAD", 8)
    systems = {"slow": unruly.NeverLoading(), "copy": "copy"}
    options = {"metrics": [unruly.never_answers], "limit": 1, "timeout": 1, **places.options}
    problems = " ".join(harness.run(systems, "demo", **options).problems)
    assert "slow failed: it did not load in 8 s" in problems
    assert "never_answers failed: no answer in 1 s" in problems


def test_an_actor_that_swells_is_replaced_and_one_with_a_large_model_is_not(places, monkeypatch):
    allowance = 2**28
    # A run must be the first to import Ray, or it could not confine it to loopback.
    harness.run("copy", "demo", metrics=["self_bleu"], limit=1, **places.options)
    monkeypatch.setattr("harness.engine.placement.BYTES_PER_ACTOR", allowance)
    systems = {
        "large": unruly.Hoarding(allowance, 0),
        "also large": unruly.Hoarding(allowance + 1, 0),
        "swelling": unruly.Hoarding(0, allowance),
    }
    harness.run(
        systems, "demo", metrics=["self_bleu"], limit=2, shard_size=1, actors=1, **places.options
    )
    large, also_large, swelling = (
        {r.text for r in harness.results("demo", name, limit=2, **places.options)}
        for name in systems
    )
    assert (len(large), len(also_large), len(swelling)) == (1, 1, 2)
    assert len(large | also_large | swelling) == 4
