import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from harness import HarnessError
from harness.files.pinned import Files, Pin

CONTENT = b"one sentence\n" * 1000


@pytest.fixture
def host(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body, server.paths = 200, CONTENT, []
        monkeypatch.setenv("HARNESS_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def files(tmp_path):
    by_git = subprocess.run(["git", "hash-object", "--stdin"], input=CONTENT, capture_output=True)
    pin = Pin("owner/repo", "c0ffee", "data/train", by_git.stdout.decode().strip())
    return Files(None, tmp_path / "downloads", {"task/train": pin})


def test_a_file_is_fetched_once_from_its_pinned_address(host, files):
    assert files.path("task/train").read_bytes() == files.path("task/train").read_bytes() == CONTENT
    assert host.paths == ["/owner/repo/c0ffee/data/train"]


def test_a_damaged_download_is_fetched_again(host, files):
    files.path("task/train").write_bytes(b"damaged")
    assert files.path("task/train").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body"),
    [(404, CONTENT), (200, CONTENT[:99]), (200, CONTENT.upper())],
    ids=["missing", "cut", "other"],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(status, body, host, files):
    host.status, host.body = status, body
    with pytest.raises(HarnessError, match=r"save http.*data/train as DIR/task/train.*--data DIR"):
        files.path("task/train")
    assert not [path for path in files.downloads.glob("**/*") if path.is_file()]


def test_the_users_file_is_used_and_marked_if_it_differs(host, files, tmp_path):
    files.data = tmp_path / "data"
    (files.data / "task").mkdir(parents=True)
    with pytest.raises(HarnessError, match="train is missing"):
        files.path("task/train")
    (files.data / "task/train").write_text("a sample")
    assert files.path("task/train").read_text() == "a sample"
    assert (files.differing, host.paths) == (["task/train"], [])
