"""A real `streamclust serve` in a process of its own."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager

from tests.conftest import ROOT
from tests.server import specification


class Served:
    def __init__(self, process):
        self.process = process
        found = (re.search(r"Serving on http://127.0.0.1:(\d+)", line) for line in process.stderr)
        self.port = int(next(filter(None, found))[1])

    @contextmanager
    def open(self, method, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(method, path, data, {k.replace("_", "-"): v for k, v in headers.items()})
            yield connection.getresponse()

    def ask(self, method, path, body=None, status=200, **headers):
        with self.open(method, path, body, **headers) as reply:
            text = reply.read().decode()
        assert reply.status == status, text
        kind = reply.headers.get_content_type()
        answer = json.loads(text) if "json" in kind else text
        specification.check(method, path, body, status, kind, answer)
        return answer

    def get(self, path, **options):
        return self.ask("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.ask("POST", path, body, **options)


@contextmanager
def serve(*arguments):
    command = [sys.executable, "-m", "streamclust", "serve", "--port", "0", *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield Served(process)
        finally:
            process.kill()


def events(reply):
    """Yield the id and data of each Server-Sent Event."""
    for line in reply:
        if line.startswith(b"id: "):
            id = int(line[4:])
        elif line.startswith(b"data: "):
            yield id, json.loads(line[6:])
