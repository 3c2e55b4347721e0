"""A Chat Completions API on loopback, whose model knows the toy languages."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread

from support import toy

KEY = "sk-test-0f3b9c1d7e5a"
_FIELDS = {"model", "messages", "temperature", "max_completion_tokens"}
_OTHER = dict(
    zip(toy.WORDS["en"] + toy.WORDS["ha"], toy.WORDS["ha"] + toy.WORDS["en"], strict=True)
)


def translation(line):
    return " ".join(_OTHER.get(word, word) for word in line.split())


def completion(content, finish_reason="stop", **message):
    """A status, headers and a body."""
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    return (
        200,
        {},
        {"object": "chat.completion", "model": "toy-1", "choices": [choice], "usage": usage},
    )


def error(status, message, code=None, headers=None):
    return status, headers or {}, {"error": {"message": message, "code": code}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            answer = error(404, "Not found")
        elif (given := self.headers["Authorization"]) != f"Bearer {KEY}":
            answer = error(401, f"Incorrect API key provided: {given}")
        elif unknown := request.keys() - _FIELDS:
            answer = error(400, f"Unknown parameter: {min(unknown)}")
        else:
            answer = self.server.answer(request["messages"][-1]["content"])
        if not answer:
            return
        status, headers, body = answer
        if status == 200:
            with self.server.lock:
                self.server.paid.append(request)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def chat_api():
    """Set `answer` to make it misbehave. `paid` has each request that it completed."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.paid, server.lock = lambda x: completion(translation(x)), [], Lock()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
