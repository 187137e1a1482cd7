"""A model server on loopback, whose replies a test writes to the socket itself."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Upstream(ThreadingHTTPServer):
    """Each request calls `respond(handler)`, and is kept in `requests`."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reset(self):
        self.requests = []
        self.answer(200, "fine")

    def answer(self, status, body, **headers):
        self.respond = lambda handler: handler.whole(status, body, headers)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, self.body))
        self.server.respond(self)

    do_GET = do_POST

    def do_HEAD(self):
        self.start(404, [("content-length", 0)])

    def start(self, status, headers):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def whole(self, status, body, headers):
        data = body.encode() if isinstance(body, str) else body
        self.start(status, [*headers.items(), ("content-length", len(data))])
        self.wfile.write(data)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
