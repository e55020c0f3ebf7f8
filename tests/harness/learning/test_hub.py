"""The Hub's real client, against a loopback server that stands in for the Hub."""

import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import transformers
from huggingface_hub import close_session, constants

from harness.core.pretrained import MINILM, Pretrained
from harness.errors import HarnessError
from harness.learning import hub

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def answer(self):
        self.server.requests.append(self.path)
        if "stalled" in self.path:
            self.server.stopping.wait(30)
            return
        status = 401 if "gated" in self.path else 403 if self.command == "CONNECT" else 404
        found = self.path.endswith("adapter/resolve/main/adapter_config.json")
        self.send_response(200 if found else status)
        if status == 404 and not found:
            self.send_header("X-Error-Code", "EntryNotFound")
        for name, value in {"X-Repo-Commit": COMMIT, "ETag": "abc", "Content-Length": 2}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(b"{}")

    do_GET = do_HEAD = do_CONNECT = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.stopping = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.stopping.set()
        server.shutdown()
    close_session()


def point_at(url, monkeypatch):
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(transformers.utils.hub, "_hf_api", None)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    close_session()


@pytest.fixture
def empty_cache(server, monkeypatch, tmp_path):
    point_at(server.url, monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))


def test_a_cached_model_loads_with_no_request(server, monkeypatch, tmp_path):
    model = MINILM.pinned()
    expected = hub.load_tokenizer(model).tokenize("unbelievably tasty")
    hub.load_encoder(model, layers=1)
    # A copy, since the stand-in's answers would spoil the real cache.
    folder = f"models--{model.name.replace('/', '--')}"
    shutil.copytree(f"{constants.HF_HUB_CACHE}/{folder}", tmp_path / folder, symlinks=True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    point_at(server.url, monkeypatch)
    assert hub.load_tokenizer(model).tokenize("unbelievably tasty") == expected
    hub.load_encoder(model, layers=1)
    assert server.requests == []


def test_a_stalled_hub_ends_in_a_message_and_not_an_empty_tokeniser(
    empty_cache, tmp_path, monkeypatch
):
    snapshot = tmp_path / "models--some--stalled" / "snapshots" / COMMIT
    snapshot.mkdir(parents=True)
    (snapshot / "config.json").write_text('{"model_type": "bert"}')
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.05)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # Between the client's retries.
    with pytest.raises(HarnessError, match=r"some/stalled.*connection"):
        hub.load_tokenizer(Pretrained(f"some/stalled@{COMMIT}"))


def test_a_wait_of_many_years_still_downloads(empty_cache, server, monkeypatch):
    point_at(server.url.replace("127.0.0.1", "localhost"), monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    assert Pretrained("patient/adapter").pinned() == f"patient/adapter@{COMMIT}"


def test_a_gated_model_asks_for_a_token(empty_cache):
    with pytest.raises(HarnessError, match="HF_TOKEN"):
        Pretrained("some/gated").pinned()


def test_an_adapter_is_pinned_by_its_own_configuration(empty_cache):
    assert Pretrained("some/adapter").pinned() == f"some/adapter@{COMMIT}"
    with pytest.raises(HarnessError, match=r"no config\.json"):
        Pretrained("some/dataset").pinned()


def test_a_refusing_proxy_gives_a_message(empty_cache, server, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("https_proxy", server.url)
    point_at(server.url.replace("http", "https"), monkeypatch)
    with pytest.raises(HarnessError, match="proxy"):
        Pretrained("some/model").pinned()
