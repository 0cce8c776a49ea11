"""A web map on loopback, whose tiles are magenta and yellow by turns."""

import io
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


def tile_colour(x, y):
    return (255, 255, 0) if (x + y) % 2 else (255, 0, 255)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        zoom, x, y = map(int, self.path.removesuffix(".png").split("/")[1:])
        self.server.requested.append((zoom, x, y))
        Image.new("RGB", (256, 256), tile_colour(x, y)).save(png := io.BytesIO(), "PNG")
        self.send_response(200)
        self.send_header("Content-Type", "image/png")
        self.end_headers()
        self.wfile.write(png.getvalue())

    def log_message(self, *_):
        pass


@contextmanager
def serving_tiles():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requested, server.template = [], f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
