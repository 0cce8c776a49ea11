"""What stands between a visitor and the app: a loopback proxy that can lose its connections, or terminate TLS."""

import asyncio
import re
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import trustme

_REQUEST_LINE = re.compile(rb"\A[A-Z]+ /\S* HTTP/1\.1\r\n")


class Proxy:
    """`with Proxy(app_url) as proxy`, and then visit `proxy.url`.

    With `tls`, it has a certificate from an authority of its own, and tells the app so as nginx or Caddy would.
    """

    def __init__(self, url, *, tls=False):
        self._port, self._tls = urlsplit(url).port, tls
        self._writers, self._down, self._allowance = set(), False, None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self.dropped = threading.Event()
        self.authority = trustme.CA() if tls else None

    def __enter__(self):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH) if self._tls else None
        if context:
            self.authority.issue_cert("127.0.0.1").configure_cert(context)
        self._thread.start()
        self._server = self._wait(asyncio.start_server(self._serve, "127.0.0.1", 0, ssl=context))
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/"
        return self

    def __exit__(self, *_):
        self._wait(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def drop(self):
        """Cut every connection now, and each new one until `restore`."""
        self._loop.call_soon_threadsafe(self._drop)
        self.dropped.wait()

    def drop_after(self, size):
        """The same, once visitors have sent this many more bytes. `dropped` is then set."""
        self._allowance = size

    def restore(self):
        self._down, self._allowance = False, None
        self.dropped.clear()

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(10)

    def _drop(self):
        self._down = True
        for writer in self._writers:
            writer.transport.abort()
        self.dropped.set()

    async def _close(self):
        self._server.close()
        self._drop()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _serve(self, from_visitor, to_visitor):
        writers = {to_visitor}
        try:
            with suppress(OSError, asyncio.CancelledError):
                from_app, to_app = await asyncio.open_connection("127.0.0.1", self._port)
                writers.add(to_app)
                self._writers |= writers
                if not self._down:
                    await asyncio.gather(_pipe(from_visitor, to_app, self._sent), _pipe(from_app, to_visitor, bytes))
        finally:
            self._writers -= writers
            for writer in writers:
                writer.transport.abort()

    def _sent(self, data):
        if self._allowance is not None:
            self._allowance -= len(data)
            if self._allowance < 0:
                self._drop()
                return b""
        # A browser waits for each reply before its next request, so a request's line begins what is read.
        return _REQUEST_LINE.sub(rb"\g<0>X-Forwarded-Proto: https\r\n", data) if self._tls else data


async def _pipe(reader, writer, changed):
    with suppress(OSError):
        while (data := changed(await reader.read(2**16))) and not writer.is_closing():
            writer.write(data)
            await writer.drain()
    writer.close()
    with suppress(OSError):
        await writer.wait_closed()
