"""A web server on loopback that understands ranges, and can be told to misbehave."""

import hashlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        trouble = server.troubles.pop(0) if server.troubles else None
        if self.path not in server.files or isinstance(trouble, int):
            self.send_error(trouble or 404)
            return
        content = server.files[self.path]
        version, start = f'"{hashlib.sha256(content).hexdigest()}"', 0
        if server.has_ranges and self.headers["If-Range"] == version:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : start + 1000] if trouble == "cut" else content[start:])

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Each request takes the next of `troubles`: a status, or "cut" to stop after 1,000 bytes."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.troubles, server.ranges, server.has_ranges = {}, [], [], True
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
