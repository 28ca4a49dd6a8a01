"""A real admission webhook, which refuses whatever it is asked about."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from collectors.kube.tls import unnamed
from simulator.pki import Authority, encoded
from simulator.world.admission import VERDICT
from tests.lab.client import Object


class DenyingWebhook:
    def __init__(self) -> None:
        self._authority = Authority("webhook")
        pair = self._authority.issue("webhook", hosts=["127.0.0.1"])
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with unnamed(pair.certificate.encode()) as certificate, unnamed(pair.key.encode()) as key:
            context.load_cert_chain(certificate, key)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    @property
    def client_config(self) -> Object:
        url = f"https://127.0.0.1:{self._server.server_port}/validate"
        return {"url": url, "caBundle": encoded(self._authority.certificate)}

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = {"uid": review.pop("request")["uid"], "allowed": False, "status": {"message": VERDICT}}
        body = json.dumps(review | {"response": response}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
