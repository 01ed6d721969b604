"""What a download makes of a server's odd replies."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pangrad.vision import downloads

CONTENT = b"pixels " * 1000
PACKED = gzip.compress(CONTENT)
GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(downloads.time, "sleep", waited.append)
    return waited


def fetch(path, *replies):
    """From a server of our own, which gives these replies in turn: a status, headers and a body each."""
    remaining = iter(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = next(remaining)
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            return downloads.download(f"http://127.0.0.1:{server.server_port}/file", path).read_bytes()
        finally:
            server.shutdown()


def test_a_busy_server_is_asked_again(tmp_path, waits):
    busy = [(503, {}, b"later"), (429, {"Retry-After": 7}, b""), (503, {"Retry-After": 9999}, b"")]
    assert fetch(tmp_path / "a", *busy, (200, {}, CONTENT)) == CONTENT
    assert waits == [1, 7, 30]


@pytest.mark.parametrize(
    ("name", "body", "want"),
    [("a.txt", PACKED, CONTENT), ("a.gz", PACKED, PACKED), ("a.gz", gzip.compress(PACKED), PACKED)],
    ids=["compressed", "labelled", "twice"],
)
def test_an_encoded_reply_gives_the_file_itself(name, body, want, tmp_path):
    assert fetch(tmp_path / name, (200, GZIP, body)) == want


@pytest.mark.parametrize(
    ("replies", "cause", "retries"),
    [
        ([(503, {}, b"")] * 4, "503", 3),
        ([(404, {}, b"")], "404", 0),
        ([(206, {"Content-Range": "bytes 0-9/7000"}, CONTENT[:10])], "206", 0),
        ([(202, {}, b"being prepared")], "202", 0),
        ([(200, {"Content-Length": 7000}, CONTENT[:10])], "10 of 7000", 0),
        ([(200, {"Content-Encoding": "br"}, b"?")], "encoded as br", 0),
        ([(200, GZIP, PACKED[:-9])], "ended", 0),
    ],
)
def test_nothing_is_kept_of_a_bad_reply(replies, cause, retries, tmp_path, waits):
    with pytest.raises(downloads.MissingDataError, match=cause):
        fetch(tmp_path / "a", *replies)
    assert (list(tmp_path.iterdir()), len(waits)) == ([], retries)
