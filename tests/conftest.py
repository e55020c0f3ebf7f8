import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from filelock import FileLock

from harness import Context
from harness.engine.hardware import measure_hardware
from harness.files.pinned import Files
from harness.plugins import registry
from tests.mock_server import MockServer
from tests.support import HOSTILE, Places

#: Renamed, so that pytest's workers inherit it and the code under test does not see it.
DATA = os.environ.setdefault("CORPORA_FOR_TESTS", os.environ.pop("HARNESS_DATA", ""))

# No test may reach the real download host, or the user's own store.
os.environ["HARNESS_MIRROR"] = "http://127.0.0.1:9"
os.environ["HARNESS_STORE"] = os.devnull
# Nor may it reach the user's own language models.
for variable in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[variable]
# The suite's networks are tiny, and its actors need the cores.
os.environ["OMP_NUM_THREADS"] = "1"
# A GPU would change the default preset, so a test that wants one asks for `gpu_environment`.
GPUS = os.environ.setdefault("GPUS_FOR_TESTS", os.environ.get("CUDA_VISIBLE_DEVICES", "0"))
os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session")
def data():
    if not DATA:
        pytest.skip("needs the real corpora: set HARNESS_DATA to a folder of them")
    return Path(DATA).absolute()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return registry.task("demo").load(Files(None, tmp_path_factory.mktemp("downloads")))


@pytest.fixture(scope="session")
def context(demo):
    """Fits each part on the demo corpus, once for the whole suite."""
    return Context.fitting(demo.corpus)


@pytest.fixture
def gpu_environment():
    with mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES=GPUS):
        if not measure_hardware().gpus:
            pytest.skip("needs a GPU that torch can use")
        return dict(os.environ)


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


@pytest.fixture
def places(tmp_path):
    return Places(tmp_path)


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory, demo):
    """Every system on `demo`, and a submission whose name and text are hostile to every format."""
    # pytest's workers share the folder above their own, and so one run.
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "finished"
    places, outputs = Places(folder), folder / "outputs.txt"
    with FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            places("run", "--systems", "all", "--tasks", "demo", "--preset", "smoke")
            lines = [HOSTILE, *(example.references[0] for example in demo.examples["test"][1:])]
            outputs.write_text("\n".join(lines))
            places("score", "--task", "demo", "--preset", "smoke", "--name", HOSTILE, outputs)
            (folder / "done").touch()
    return places


@pytest.fixture
def finished(finished_run, tmp_path):
    """A copy of that run, which a test may change."""
    shutil.copytree(finished_run.out.parent, tmp_path / "copy")
    return Places(tmp_path / "copy")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs chromium on the PATH")
    # No name resolves, so the browser reaches nothing but the tests' own pages.
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors
