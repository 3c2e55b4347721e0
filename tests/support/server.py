"""A web server on loopback that understands ranges, and can be told to misbehave."""

import hashlib
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        trouble = server.troubles.pop(0) if server.troubles else None
        login = b64encode(server.logins.get(self.path, "").encode()).decode()
        if login and self.headers["Authorization"] != f"Basic {login}":
            trouble = 401
        if self.path not in server.files or isinstance(trouble, int):
            self._reply(trouble or 404, server.error_headers)
            return
        content = server.files[self.path]
        headers, start = {"ETag": f'"{hashlib.sha256(content).hexdigest()}"'}, 0
        is_same_file = self.headers["If-Range"] == headers["ETag"] or trouble == "no If-Range"
        if server.has_ranges and self.headers["Range"] and is_same_file:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if trouble == "wrong range":
            start += 7
        body = content[start : start + 1000] if trouble == "short range" else content[start:]
        if body != content:
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(content)}"
        self._reply(200 if body == content else 206, headers | {"Content-Length": len(body)})
        self.wfile.write(body[:1000] if trouble == "cut" else body)

    def _reply(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Each request takes the next of `troubles`, which is a status or one of these.

    cut: the connection ends after 1,000 bytes. short range: the reply is a range of 1,000 bytes.
    wrong range: it starts elsewhere. no If-Range: it is a range, even if the file has changed.
    """
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.troubles, server.ranges, server.has_ranges = {}, [], [], True
        server.logins, server.error_headers = {}, {}  # a login is user:password, by path
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
