"""What several test files need."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
HARNESS = str(Path(sys.executable).with_name("harness"))

AWKWARD_TEXTS = [
    "",
    "   ",
    "x",
    "the [MASK] was <s> cold </s> and <unk> .",
    "Crème brûlée était 不好吃 🙁 — नमस्ते!",
    "  The  Soup\twas STALE!! ",
    "the soup was stale and " * 100 + "cold.",
]
HOSTILE = "=1+1 | <script>document.title='run'</script> 50% \\input{x} *a* [b](c) & $x_1$"


def harness(*arguments, status=0, **options):
    """Run the command as a user would."""
    command = [HARNESS, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


class Places:
    """A store and a folder of boards."""

    def __init__(self, folder):
        self.store, self.out = folder / "store", folder / "boards"
        self.options = {"store": self.store, "out": self.out}

    def __call__(self, *arguments, **options):
        return harness(*arguments, "--store", self.store, "--out", self.out, **options)

    def board(self, name):
        return json.loads((self.out / f"{name}.json").read_text())

    def rows(self, name):
        return {row["system"]: row for row in self.board(name)["rows"]}


def lay_out_as_gyafc(folder, train, tune, test, domain="Family_Relationships"):
    """Pairs of informal and formal text in GYAFC's official layout, with one released system."""
    files = {}
    for split, pairs in {"train": train, "tune": tune, "test": test}.items():
        for style, side in zip(("informal", "formal"), zip(*pairs, strict=True), strict=True):
            endings = [""] if split == "train" else ["", ".ref0", ".ref1", ".ref2", ".ref3"]
            files |= {f"{split}/{style}{ending}": side for ending in endings}
    files["model_outputs/formal.rule_based"] = files["test/informal"]
    files["model_outputs/informal.rule_based"] = files["test/formal"]
    for name, lines in files.items():
        path = folder / "GYAFC_Corpus" / domain / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines))
