"""Every request of a search or a download: to allowed hosts only, retried, and within limits of bytes and time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import ReadTimeoutError

from satquery.config import CatalogueSettings
from satquery.errors import SatQueryError
from satquery.progress import Cancelled

_RETRIED = (429, 500, 502, 503, 504)
_CHUNK = 2**16
_AT_ONCE = 8  # requests
_PULSE_SECONDS = 0.2

Made = TypeVar("Made")


class BadAsset(SatQueryError):
    """A fault of one file, which need not end a search."""

    def __init__(self, message: str) -> None:
        super().__init__("download_failed", message)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return SatQueryError, (self.code, self.message)


def refusal_of(address: str, settings: CatalogueSettings) -> str | None:
    """Why the address may not be read."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return "has no valid address"
    if parts.scheme not in ("http", "https"):
        return "is not at an http(s) address, and local paths and buckets that bill are never read"
    if "@" in parts.netloc or "\\" in parts.netloc:  # libraries disagree on which host such an address names
        return "has a login in its address"
    if parts.hostname not in (settings.host, *map(str.lower, settings.hosts)):
        return f"is on {parts.hostname}, which is not listed in catalogue.hosts"
    return None


class Connection(HTTPAdapter):
    """An adapter sees every request, also those that follow a redirect or a page's link."""

    def __init__(self, settings: CatalogueSettings, pulse: Callable[[], None]) -> None:
        retry = Retry(
            settings.retries,
            allowed_methods=("GET", "POST"),  # a POST only ever asks for a page
            backoff_factor=0.5,
            status_forcelist=_RETRIED,
            raise_on_status=False,
            retry_after_max=20,
        )
        super().__init__(max_retries=retry)
        self.settings, self.received = settings, 0
        self._pulse, self._deadline = pulse, time.monotonic() + settings.max_seconds
        self._counting, self._closed = threading.Lock(), False
        self.session = requests.Session()
        self.session.mount("http://", self)
        self.session.mount("https://", self)
        self.session.headers["User-Agent"] = "SatQuery"

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        self._check()
        if fault := refusal_of(request.url or "", self.settings):
            raise BadAsset(f"A link from the catalogue {fault}; use another catalogue, or list the host.")
        options["timeout"] = self.settings.timeout_seconds
        return super().send(request, *args, **options)

    def close(self) -> None:
        self._closed = True
        super().close()

    def together(self, calls: Sequence[Callable[[], Made]]) -> list[Made]:
        """The caller only waits, so it can be cancelled while a server stalls. A pool's threads would delay exit."""
        jobs = [(call, Future[Made]()) for call in calls]
        waiting = deque(jobs)

        def work() -> None:
            with suppress(IndexError):  # none is left
                while True:
                    call, future = waiting.popleft()
                    try:
                        future.set_result(call())
                    except BaseException as failure:
                        future.set_exception(failure)

        try:
            self._pulse()
            for _ in jobs[:_AT_ONCE]:
                threading.Thread(target=work, daemon=True).start()
            pending = {future for _, future in jobs}
            while pending:
                done, pending = wait(pending, _PULSE_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                self._pulse()
                self._check()
        finally:
            waiting.clear()
        return [future.result() for _, future in jobs]

    def fetch(
        self, address: str, headers: dict[str, str], method: str = "GET", **sent: Any
    ) -> tuple[requests.Response, bytes]:
        """To be called through `together`."""
        if fault := refusal_of(address, self.settings):
            raise _download_error(f"A link from the catalogue {fault}", "use another catalogue")
        host = urlsplit(address).hostname
        try:
            with self.session.request(method, address, headers=headers, stream=True, **sent) as reply:
                if reply.status_code == 500 and "Range" in headers:  # unlike the others, it may be this file's alone
                    return reply, b""
                if reply.status_code in _RETRIED:
                    state = "is limiting requests" if reply.status_code == 429 else "is failing"
                    tries = self.settings.retries + 1
                    raise _download_error(
                        f"{host} {state} (HTTP {reply.status_code}, {tries} tries)", "try again later"
                    )
                unwanted = not reply.ok or ("Range" in headers and reply.status_code != 206)
                return reply, b"" if unwanted else self._body(reply)
        except requests.RequestException as error:
            raise _explain(error, host, self.settings) from error

    def _body(self, reply: requests.Response) -> bytes:
        chunks = []
        for chunk in reply.iter_content(_CHUNK):
            chunks.append(chunk)
            with self._counting:
                self.received += len(chunk)
            self._check()
        return b"".join(chunks)

    def _check(self) -> None:
        if self._closed:
            raise Cancelled
        fix = "choose a smaller area or fewer days"
        if self.received > self.settings.max_mb * 2**20:
            raise _download_error(f"More than {self.settings.max_mb:g} MB would be read (catalogue.max_mb)", fix)
        if time.monotonic() > self._deadline:
            raise _download_error(
                f"The catalogue took over {self.settings.max_seconds:g} s (catalogue.max_seconds)", fix
            )


class RemoteFile:
    """Read by ranges. GDAL could do that itself, but would follow a redirect anywhere and cannot be cancelled."""

    def __init__(self, connection: Connection, address: str, title: str) -> None:
        self._connection, self._address, self._title = connection, address, title
        self._kept: list[tuple[int, bytes]] = []
        self.size = 0  # known once a range is kept

    def read(self, start: int, size: int) -> bytes:
        stop = min(start + size, self.size)
        if stop <= start:
            return b""
        if not self.holds(start, stop):
            self._connection.together([lambda: self.keep(start, max(stop, start + _CHUNK // 4))])
        return next(body[start - at : stop - at] for at, body in self._kept if at <= start and stop <= at + len(body))

    def holds(self, start: int, stop: int) -> bool:
        return any(at <= start and min(stop, self.size) <= at + len(body) for at, body in self._kept)

    def keep(self, start: int = 0, stop: int = _CHUNK // 2) -> None:
        """By default, a COG's header."""
        headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        reply, body = self._connection.fetch(self._address, headers)
        if not reply.ok:
            state = {401: "needs a login", 500: "is failing"}.get(reply.status_code, "is not on its server")
            raise BadAsset(f"{self._title} {state} (HTTP {reply.status_code}); choose another date or catalogue.")
        size = reply.headers.get("Content-Range", "").rpartition("/")[2]
        if reply.status_code != 206 or not size.isdecimal():
            raise BadAsset(f"The server of {self._title} sends only whole files; use a catalogue of COGs.")
        if len(body) != min(stop, int(size)) - start:
            raise _download_error(f"The download of {self._title} was cut short", "try again")
        self.size = int(size)
        self._kept.append((start, body))

    def forget(self) -> None:
        self._kept = []


def _explain(error: requests.RequestException, host: str | None, settings: CatalogueSettings) -> SatQueryError:
    cause = error.args[0] if error.args else None
    if isinstance(error, requests.Timeout) or isinstance(getattr(cause, "reason", cause), ReadTimeoutError):
        return _download_error(f"{host} did not answer within {settings.timeout_seconds:g} s", "try again later")
    if isinstance(error, requests.exceptions.ChunkedEncodingError | requests.exceptions.ContentDecodingError):
        return _download_error(f"A download from {host} was cut short", "try again")
    if isinstance(error, requests.exceptions.SSLError):
        return _download_error(
            f"The certificate of {host} is not trusted", "check the proxy and the system's certificates"
        )
    return _download_error(
        f"{host} cannot be reached", "connect to the internet and try again, or attach your own files"
    )


def _download_error(cause: str, fix: str) -> SatQueryError:
    return SatQueryError("download_failed", f"{cause}; {fix}.")
