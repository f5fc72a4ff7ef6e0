"""Polite requests: to the source's own hosts, of limited size, and patient when it is busy."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Self

import httpx

from barkid.errors import ServiceError
from barkid.version import __version__

API_ORIGIN = "https://api.gbif.org"
PHOTO_ORIGIN = "https://bs.plantnet.org"
ORIGIN_VARIABLE = "BARKID_GBIF_URL"
USER_AGENT = f"barkid/{__version__} (bark photos for naming trees; httpx/{httpx.__version__})"

CONNECTIONS = 3
TIMEOUT_SECONDS = 20.0
LONGEST_ANSWER_SECONDS = 120.0
MOST_REDIRECTS = 5
FIRST_PAUSE_SECONDS = 1.0
"""Each pause before another try is twice the last."""
TRIES, TRIES_WHEN_BUSY = 4, 8
LONGEST_PAUSE_SECONDS = 600.0
RESUME_ADVICE = "Run the same command again later: it keeps the photos that it has."


class RefusedError(Exception):
    """A request that would fail again, such as for a photo that has been withdrawn."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class UnavailableError(Exception):
    """A request that may work later."""


class _BusyError(UnavailableError):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"HTTP error {response.status_code}")
        self.is_rate_limit = response.status_code == httpx.codes.TOO_MANY_REQUESTS
        self.seconds = _retry_after(response)


class Service:
    """One HTTP client, which threads share. If one is told to wait, they all do."""

    def __init__(self, transport: httpx.BaseTransport | None = None) -> None:
        replacement = os.environ.get(ORIGIN_VARIABLE)
        self.api = (replacement or API_ORIGIN).rstrip("/")
        if not (api_origin := _origin(self.api)):
            raise ServiceError(f"{ORIGIN_VARIABLE} must be an address such as http://localhost:80.")
        self._origins = {api_origin} if replacement else {api_origin, _origin(PHOTO_ORIGIN)}
        self._client = httpx.Client(
            headers={"User-Agent": USER_AGENT},
            timeout=TIMEOUT_SECONDS,
            limits=httpx.Limits(max_connections=CONNECTIONS),
            transport=transport,
            trust_env=not replacement,  # The user's proxy can't reach a server on this machine.
        )
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._paused_until = 0.0
        self._has_answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._client.close()

    def allows(self, address: str) -> bool:
        """Whether it is on one of the source's own hosts."""
        return _origin(address) in self._origins

    def get[T](
        self,
        address: str,
        parse: Callable[[bytes], T],
        most_bytes: int,
        parameters: Mapping[str, str | int] | None = None,
    ) -> T:
        """The parsed answer. `parse` raises `UnavailableError` for one that may have been cut.

        `RefusedError` and `UnavailableError` concern this request; `ServiceError`, all of them.
        """
        address = str(httpx.URL(address, params=parameters)) if parameters else address
        failures = rate_limits = 0
        while True:
            self._wait(0)
            try:
                return parse(self._read(address, most_bytes))
            except (UnavailableError, httpx.RequestError) as error:
                if isinstance(error, _BusyError) and error.is_rate_limit:
                    rate_limits += 1
                else:
                    failures += 1
                if rate_limits == TRIES_WHEN_BUSY:
                    raise ServiceError(f"The service is too busy. {RESUME_ADVICE}") from error
                if failures == TRIES:
                    raise self._giving_up(error) from error
                self._back_off(error, FIRST_PAUSE_SECONDS * 2 ** (failures + rate_limits - 1))

    def _read(self, address: str, most_bytes: int) -> bytes:
        # Redirects are followed here, so that each is checked before it is requested.
        for _ in range(MOST_REDIRECTS + 1):
            if not self.allows(address):
                raise RefusedError("its address is not on the source's own hosts")
            try:
                response = self._client.send(
                    self._client.build_request("GET", address), stream=True
                )
            except httpx.InvalidURL as error:
                raise RefusedError("it redirects to no valid address") from error
            with closing(response):
                self._has_answered = True
                if response.next_request is None:
                    return _content(response, most_bytes)
                address = str(response.next_request.url)
        raise RefusedError("too many redirects")

    def _back_off(self, error: Exception, seconds: float) -> None:
        if isinstance(error, _BusyError) and (error.is_rate_limit or error.seconds):
            if error.seconds > LONGEST_PAUSE_SECONDS:
                raise ServiceError(
                    f"The service is busy, and asks for a pause of {error.seconds / 60:,.0f} "
                    f"minutes. {RESUME_ADVICE}"
                )
            with self._lock:
                until = time.monotonic() + max(error.seconds, seconds)
                self._paused_until = max(self._paused_until, until)
        self._wait(seconds)

    def _wait(self, seconds: float) -> None:
        """For `seconds`, and until the end of any pause that the service has asked for."""
        until = time.monotonic() + seconds
        while not self._closed.is_set():
            if (left := max(until, self._paused_until) - time.monotonic()) <= 0:
                return
            self._closed.wait(left)
        raise UnavailableError("gathering was stopped")

    def _giving_up(self, error: Exception) -> Exception:
        cause = "no answer in time" if isinstance(error, httpx.TimeoutException) else str(error)
        if self._has_answered:
            return UnavailableError(cause)
        return ServiceError(
            f"Could not reach {self.api} ({cause}). Gathering needs the internet: check the "
            "connection, and run the same command again."
        )


def _content(response: httpx.Response, most_bytes: int) -> bytes:
    busy = (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.REQUEST_TIMEOUT)
    if response.is_server_error or response.status_code in busy:
        raise _BusyError(response)
    if response.status_code != httpx.codes.OK:
        raise RefusedError(f"HTTP error {response.status_code}", response.status_code)
    too_large = RefusedError(f"it is over {most_bytes // 10**6} MB")
    stated = response.headers.get("Content-Length", "")
    if stated.isdecimal() and int(stated) > most_bytes:
        raise too_large
    content, deadline = bytearray(), time.monotonic() + LONGEST_ANSWER_SECONDS
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > most_bytes:
            raise too_large
        if time.monotonic() > deadline:
            raise UnavailableError("the answer came too slowly")
    return bytes(content)


def _retry_after(response: httpx.Response) -> float:
    """The header gives seconds or a date. 0 if it gives neither."""
    value = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    return 0.0


def _origin(address: str) -> tuple[str, bytes, int | None] | None:
    """None for what is no plain web address."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL, UnicodeError:
        return None
    is_plain = url.scheme in ("http", "https") and url.raw_host and not url.userinfo
    return (url.scheme, url.raw_host, url.port) if is_plain else None
