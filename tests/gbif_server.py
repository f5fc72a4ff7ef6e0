"""A stand-in for GBIF and Pl@ntNet's photo host, on loopback, built from GBIF's documentation.

with serving_gbif(FakeGbif({"Quercus robur": [jpeg_bytes, ...]})) as origin:
    os.environ["BARKID_GBIF_URL"] = origin
"""

import hashlib
import io
import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from barkid.photos.drawn import draw_bark

PLANTNET = "7a3679ef-5582-4aaa-81f0-8c2545cafc81"
BACKBONE = "d7dddbf4-2cf0-4f39-9b2a-bb099caae36c"
MATCH, SEARCH, IMAGE = "/v1/species/match", "/v1/occurrence/search", "/image/"
LATITUDE, LONGITUDE = 47.123456, 8.654321
ORIGIN = "{origin}"
"""Stands for the server's own origin in a record."""


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    at: float = field(default_factory=time.monotonic)


@dataclass
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    states_length: bool = True
    sends: int | None = None
    """How many bytes of the body are sent before the connection is cut."""


class FakeGbif:
    """Each of `photos` is an observation by its own photographer, with a leaf beside the bark."""

    def __init__(self, photos=None, *, page_size=300):
        self.page_size = page_size
        self.keys, self.synonyms, self.records, self.images = {}, {}, {}, {}
        self.requests, self.faults = [], []
        self.most_at_once = self._at_once = 0
        self.released = threading.Event()
        self._lock = threading.Lock()
        for species, contents in (photos or {}).items():
            self.key_of(species)
            for number, content in enumerate(contents):
                author = f"photographer {self.key_of(species)}-{number}"
                leaf = self.photo(b"a leaf", author, organ="leaf")
                self.observe(species, self.photo(content, author), leaf)

    def key_of(self, species):
        return self.keys.setdefault(species, 1000 + len(self.keys))

    def photo(self, content, author="photographer", *, organ="bark", **fields):
        """One of an observation's `media`."""
        name = hashlib.sha1(content).hexdigest()
        self.images[name] = content
        return {
            "type": "StillImage",
            "format": "image/jpeg",
            "identifier": f"{ORIGIN}/image/o/{name}",
            "title": f"A plant L.: {organ}",
            "license": f"{author} (cc-by-sa)",
            "creator": author,
            "rightsHolder": author,
        } | fields

    def observe(self, species, /, *media, **fields):
        key = self.key_of(species)
        records = self.records.setdefault(str(key), [])
        record = {
            "key": key * 10**6 + len(records),
            "speciesKey": key,
            "species": species,
            "license": "http://creativecommons.org/licenses/by/4.0/legalcode",
            "decimalLatitude": LATITUDE,
            "decimalLongitude": LONGITUDE,
            "media": media,
        }
        records.append(record | fields)

    def fail(self, path, fault, *, times=1, after=0):
        """`fault` turns the right `Answer` into another, for requests whose path starts so."""
        self.faults.append({"path": path, "fault": fault, "turns": range(after, after + times)})

    def stall(self, answer):
        """A fault: say nothing until the server stops."""
        self.released.wait()
        return answer

    def asked(self, path):
        return [request for request in self.requests if request.path.startswith(path)]

    def answer(self, request, origin):
        with self._lock:
            due = [
                it["fault"]
                for it in self.faults
                if request.path.startswith(it["path"])
                and len(self.asked(it["path"])) in it["turns"]
            ]
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            answer = self._right_answer(request, origin)
            return due[0](answer) if due else answer
        finally:
            with self._lock:
                self._at_once -= 1

    def _right_answer(self, request, origin):
        if request.path in (MATCH, SEARCH):
            found = (self._match if request.path == MATCH else self._search)(request.query)
            return Answer(body=json.dumps(found).replace(ORIGIN, origin).encode())
        content = self.images.get(request.path.rpartition("/")[2])
        return Answer(404) if content is None else Answer(body=content)

    def _match(self, query):
        name = query["name"]
        if name in self.keys:
            return self._usage(name, "EXACT")
        if accepted := self.synonyms.get(name):
            old = {"usageKey": 9, "canonicalName": name, "status": "SYNONYM"}
            return self._usage(accepted, "EXACT") | old | {"acceptedUsageKey": self.keys[accepted]}
        if close := get_close_matches(name, self.keys, 1, 0.9):
            return self._usage(close[0], "FUZZY")
        if (genus := name.split()[0]) in {species.split()[0] for species in self.keys}:
            match_type = "EXACT" if name == genus else "HIGHERRANK"
            return {"usageKey": 8, "canonicalName": genus, "rank": "GENUS", "matchType": match_type}
        return {"confidence": 100, "matchType": "NONE", "synonym": False}

    def _usage(self, species, match_type):
        return {
            "usageKey": self.keys[species],
            "scientificName": f"{species} L.",
            "canonicalName": species,
            "rank": "SPECIES",
            "status": "ACCEPTED",
            "matchType": match_type,
            "kingdom": "Plantae",
            "species": species,
            "speciesKey": self.keys[species],
        }

    def _search(self, query):
        # As it will be once the default checklist is another one.
        is_ours = (query.get("datasetKey"), query.get("checklistKey")) == (PLANTNET, BACKBONE)
        records = self.records.get(query["taxonKey"], []) if is_ours else []
        offset, limit = int(query.get("offset", 0)), min(int(query["limit"]), self.page_size)
        return {
            "offset": offset,
            "limit": limit,
            "endOfRecords": offset + limit >= len(records),
            "count": len(records),
            "results": records[offset : offset + limit],
        }


def refusal(status, **headers):
    """A fault: this status, and no body."""
    return lambda _: Answer(status, headers={k.replace("_", "-"): v for k, v in headers.items()})


def cut(answer):
    """A fault: half of the stated length."""
    return Answer(body=answer.body, sends=len(answer.body) // 2)


def cut_unstated(answer):
    """A fault: half of the body, with no length to betray it."""
    return Answer(body=answer.body[: len(answer.body) // 2], states_length=False)


def empty_page(answer):
    """A fault: no records, though more follow."""
    page = json.loads(answer.body) | {"results": [], "endOfRecords": False}
    return Answer(body=json.dumps(page).encode())


def drawn_jpeg(pattern, tree, photo=0):
    """A picture of bark, as a photo host would send it."""
    file = io.BytesIO()
    draw_bark(pattern, tree, photo).save(file, "JPEG", quality=90)
    return file.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        request = Request(address.path, dict(parse_qsl(address.query)), dict(self.headers))
        answer = self.server.gbif.answer(request, f"http://127.0.0.1:{self.server.server_port}")
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(answer.status)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            if answer.states_length:
                self.send_header("Content-Length", len(answer.body))
            self.end_headers()
            self.wfile.write(answer.body[: answer.sends])

    def log_message(self, *_):
        pass


@contextmanager
def serving_gbif(gbif):
    """Yields the origin to put in BARKID_GBIF_URL."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.gbif = gbif
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        gbif.released.set()
        server.shutdown()
        server.server_close()
