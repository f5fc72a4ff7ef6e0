"""The field page's routes: its files, and the work that the phone's own worker would do."""

import mimetypes
from typing import Annotated

import msgspec
import numpy as np
from fastapi import Body, Depends, FastAPI, HTTPException, Response, UploadFile

from barkid.deployment.app_files import EVIDENCE_STEP, page_files
from barkid.deployment.app_model import describe_for_app
from barkid.deployment.site import WORKER
from barkid.deployment.whitening import whitening_of_model
from barkid.errors import PhotoError
from barkid.explaining.evidence import EvidenceMapper
from barkid.model.graphs import Graph
from barkid.model.results import Status
from barkid.model.runtime import Model
from barkid.photos.reader import PhotoDecoder, read_photo

THUMBNAIL_SIDE = 320
PAGE_HEADERS = {"Cache-Control": "no-cache", "X-Frame-Options": "DENY"}
_BINARY = "application/octet-stream"
_TYPES = {"js": "text/javascript", "css": "text/css", "html": "text/html"}


def add_page(app: FastAPI, model: Model, species: list[str]) -> None:
    """It answers for every address that is left, so it comes last."""
    description, mapper = describe_for_app(model), EvidenceMapper(model)
    whitening = Graph(whitening_of_model(model.file).graph())
    files = page_files("server", species, description)
    del files[WORKER]
    files[""] = files["index.html"]

    def check_model(model_id: str) -> None:
        if model_id != description["id"]:  # The page would put the wrong names to the numbers.
            raise HTTPException(409, "the server has another model now: reload the page")

    @app.post("/look", include_in_schema=False, dependencies=[Depends(check_model)])
    def look(photo: UploadFile) -> Response:
        try:
            decoder = PhotoDecoder(photo.file.read())
            reading = model.reader.read(decoder, read_photo(decoder, model.side), with_maps=True)
        except PhotoError as error:
            return as_json({"status": Status.ERROR, "error": str(error), "warnings": []})
        seen = model.judge(reading, THUMBNAIL_SIDE)
        probabilities = seen.vote.probabilities
        evidence = mapper.of(reading.embedded, int(np.argmax(probabilities)))["evidence"]
        return as_json(
            {
                "status": seen.status,
                "probabilities": probabilities.tolist(),
                "warnings": seen.warnings,
                "thumbnail": seen.thumbnail,
                "bark": seen.bark,
                "embedding": {it: reading.embedded[it][0].tolist() for it in model.head.inputs},
                "evidence": evidence[::EVIDENCE_STEP, ::EVIDENCE_STEP].ravel().tolist(),
            }
        )

    @app.post("/classify", include_in_schema=False, dependencies=[Depends(check_model)])
    def classify(embedding: dict[str, list[float]]) -> Response:
        """The head alone, for the mean of a tree's photos."""
        rows = {name: np.array([values], np.float32) for name, values in embedding.items()}
        lengths = {name: shape[1] for name, shape in model.head.inputs.items()}
        if {name: row.size for name, row in rows.items()} != lengths:
            raise HTTPException(422, f"This model's head takes lists of these lengths: {lengths}.")
        probabilities, familiarity = (it[0].tolist() for it in model.head.classify(rows))
        return as_json({"probabilities": probabilities, "familiarity": familiarity})

    @app.post("/whiten", include_in_schema=False, dependencies=[Depends(check_model)])
    def whiten(features: Annotated[bytes, Body(media_type=_BINARY)]) -> Response:
        """Rows of float32, in and out: thousands of trees would be slow as JSON."""
        width = whitening.inputs["features"][1]
        if len(features) % (4 * width):
            raise HTTPException(422, f"This model's features are rows of {width} numbers.")
        rows = np.frombuffer(features, np.float32).reshape(-1, width)
        return Response(whitening.run({"features": rows})["whitened"].tobytes(), media_type=_BINARY)

    @app.get("/{name:path}", include_in_schema=False)
    def page(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "No such page: /docs lists the API.")
        # Windows' registry may call JavaScript plain text, which browsers refuse.
        kind = _TYPES.get(name.rpartition(".")[2] or "html") or mimetypes.guess_type(name)[0]
        return Response(files[name], media_type=kind, headers=PAGE_HEADERS)


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
