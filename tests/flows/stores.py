"""A web server and an FTP server on loopback, which serve a folder to whoever knows the secret."""

import re
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.flows.runs import free_port, is_listening, started, wait_for

SECRET = "0pen5esame"


@contextmanager
def web_server(folder, style="ranges"):
    """It sends "ranges", "whole" files, or whole files "unsized". Like S3, it takes no HEAD."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            file = folder / unquote(path[1:])
            if query != f"sig={SECRET}" or not file.is_file():
                return self.send_error(403 if file.is_file() else 404)
            content = file.read_bytes()
            span = style == "ranges" and re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
            content = content[int(span[1]) : int(span[2]) + 1] if span else content
            self.send_response(206 if span else 200)
            if style != "unsized":
                self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content)
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def ftp_server(folder):
    port = free_port()
    options = ["-i", "127.0.0.1", "-p", port, "-d", folder, "-w", "-u", "me", "-P", SECRET]
    with started([sys.executable, "-m", "pyftpdlib", *options]):
        wait_for(lambda: is_listening(port))
        yield f"ftp://me:{SECRET}@127.0.0.1:{port}"
