"""Every file in examples/ runs, and the project installs as users install it."""

import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import HARNESS, ROOT

EXAMPLES = ROOT / "examples"
WITH_HARNESS = {**os.environ, "PATH": f"{Path(HARNESS).parent}{os.pathsep}{os.environ['PATH']}"}


def test_each_example_is_short():
    code = [path for path in EXAMPLES.glob("**/*.*") if path.suffix in (".py", ".toml", ".sh")]
    assert code and all(len(path.read_text().splitlines()) <= 20 for path in code)


def test_own_systems_metrics_and_plugins(places, tmp_path):
    examples = shutil.copytree(EXAMPLES, tmp_path / "examples")
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        tmp_path / "site",
        examples / "plugin",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    systems = "examples/function_system.py:swap,examples/class_system.py:DropUnseen,backwards,copy"
    metrics = "bleu,examples/function_metric.py:changed,evaluate:examples/same_length.py,words"

    def run():
        arguments = [
            "run",
            "--systems",
            systems,
            "--tasks",
            "demo",
            "--metrics",
            metrics,
            "--limit",
            "20",
        ]
        places(*arguments, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path / "site")})
        return {name: row["metrics"] for name, row in places.rows("demo").items()}

    rows = run()
    assert [rows[name]["changed"]["value"] for name in ("copy", "backwards")] == [0, 100]
    assert 0 < rows["swap"]["changed"]["low"] < rows["swap"]["changed"]["high"] < 100
    assert rows["DropUnseen"]["words"]["value"] < rows["copy"]["words"]["value"]
    assert (
        rows["copy"]["evaluate:same_length"]["value"]
        == 100
        > rows["DropUnseen"]["evaluate:same_length"]["value"]
    )

    (examples / "function_system.py").write_text("def swap(texts, target): return texts")
    assert run()["swap"] == rows["copy"]


def test_own_task(places):
    task = [
        "--tasks",
        EXAMPLES / "politeness.toml",
        "--preset",
        "smoke",
        "--metrics",
        "accuracy,bleu",
    ]
    errors = places("run", "--systems", "copy,crf-greedy", *task).stderr
    assert "duplicates" in errors.partition("fitted")[0], "the data check comes before training"
    assert list(places.rows("politeness")["crf-greedy"]["directions"]) == ["to polite"]


def test_a_judge_near_chance_is_flagged_at_the_top(places, tmp_path):
    for style in "ab":
        (tmp_path / f"{style}.txt").write_text(
            "\n".join(f"the words {n % 7} and {n % 11} {style}{n}" for n in range(2000))
        )
    (tmp_path / "t.toml").write_text(
        'name = "t"\nstyles = ["a", "b"]\ndata.files = { a = "a.txt", b = "b.txt" }'
    )
    done = places(
        "run",
        "--systems",
        "copy",
        "--tasks",
        tmp_path / "t.toml",
        "--metrics",
        "accuracy",
        "--preset",
        "smoke",
    )
    assert "near chance" in done.stdout
    assert (places.out / "t.md").read_text().partition("|")[0].count("near chance") == 1


def test_prompted_model(places):
    options = ["--metrics", "bleu", "--store", places.store, "--out", places.out]
    subprocess.run(["sh", EXAMPLES / "prompted.sh", *options], env=WITH_HARNESS, check=True)
    (row,) = (row for name, row in places.rows("demo").items() if name.startswith("hf:"))
    assert row["supervision"] == "prompted, 2-shot" and row["metrics"]["bleu"]["value"] > 0


def test_python_api(tmp_path):
    environment = {**os.environ, "HARNESS_STORE": str(tmp_path / "store")}
    printed = subprocess.check_output(
        [sys.executable, EXAMPLES / "python_api.py"], cwd=tmp_path, env=environment, text=True
    )
    assert "bleu_low" in printed and "shout" in printed and "{'self_bleu': 100.0}" in printed


@pytest.mark.parametrize("origin", [ROOT, f"git+{ROOT.as_uri()}"], ids=["folder", "git"])
def test_an_installed_wheel_runs_from_a_folder_with_modules_of_our_names(origin, tmp_path):
    """The environment is new, but borrows the installed libraries, which are gigabytes."""
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, origin], check=True)
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    subprocess.run(
        [*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl")], check=True
    )
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    for name in ("tasks", "systems", "harness"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    run = [
        "run",
        "--systems",
        "retrieve",
        "--tasks",
        "demo",
        "--metrics",
        "bleu",
        "--store",
        "store",
    ]
    subprocess.run([tmp_path / "env/bin/harness", *run], cwd=tmp_path, check=True)
    assert "retrieve" in (tmp_path / "leaderboards/demo.md").read_text()


def test_an_experiment_file(places):
    places("run", "--config", EXAMPLES / "experiment.toml")
    rows = places.rows("demo")
    assert set(rows) >= {"swap", "small-pool", "large-pool"}
    assert rows["small-pool"]["metrics"] != rows["large-pool"]["metrics"]
