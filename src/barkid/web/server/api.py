"""The server's routes: the page, and a JSON API that takes uploads and never a path."""

import mimetypes
from typing import Annotated, Any

import msgspec
import numpy as np
from fastapi import FastAPI, File, HTTPException, Query, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError

from barkid.deployment.app_files import EVIDENCE_STEP, page_files
from barkid.deployment.site import WORKER
from barkid.errors import BarkidError, PhotoError
from barkid.explaining.evidence import EvidenceMapper
from barkid.inventory.trees import Tree
from barkid.model.description import Description, describe_model
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Identification, Status
from barkid.model.runtime import Model, Prediction, to_result
from barkid.parallel import core_count, map_in_order
from barkid.photos.photo import Photo
from barkid.photos.reader import read_photo
from barkid.survey.tree_results import TreeJudge, TreeResult
from barkid.version import __version__
from barkid.web.server.guards import MAX_UPLOAD_BYTES, Guards
from barkid.web.server.reference import reference_page, with_refusals

THUMBNAIL_SIDE = 320
_TYPES = {"js": "text/javascript", "css": "text/css", "html": "text/html"}
_PAGE_HEADERS = {"Cache-Control": "no-cache", "X-Frame-Options": "DENY"}
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)

Photos = Annotated[list[UploadFile], File(description="One or more photos, as a form upload.")]
Top = Annotated[int, Query(ge=1, description="How many candidates to list.")]
Language = Annotated[str | None, Query(description="The code of a language of common names.")]


def create_app(model: Model, species: list[str], host: str) -> FastAPI:
    app = FastAPI(
        title="barkid",
        version=__version__,
        description=f"Names trees from bark. A request may hold {MAX_UPLOAD_BYTES // 10**6} MB.",
        docs_url=None,  # Those pages load their scripts from the internet.
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
    )
    app.add_middleware(Guards, host=host, at_once=2 * core_count())
    app.exception_handler(BarkidError)(lambda _, error: _json({"detail": str(error)}, 422))
    app.exception_handler(RequestValidationError)(_invalid)
    _add_api(app, model)
    _add_page(app, model, species)
    return app


def _add_api(app: FastAPI, model: Model) -> None:
    kinds = (list[Identification], TreeResult, Description)
    schemas, components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    of_photos, of_tree, of_model = (
        {200: {"content": {"application/json": {"schema": it}}}} for it in schemas
    )

    def observe(photos: list[UploadFile]) -> list[Prediction]:
        contents = (photo.file.read() for photo in photos)
        return list((map_in_order if photos[1:] else map)(model.predict, contents))

    @app.post("/api/identify", responses=dict(of_photos.items()))
    def identify(photos: Photos, top: Top = DEFAULT_TOP, language: Language = None) -> Response:
        """A result for each photo, in order. One that can't be read has the status `error`."""
        namer = Namer(model.card, language, top)
        seen = zip(photos, observe(photos), strict=True)
        return _json([to_result(photo.filename, observation, namer) for photo, observation in seen])

    @app.post("/api/tree", responses=dict(of_tree.items()))
    def tree(photos: Photos, top: Top = DEFAULT_TOP, language: Language = None) -> Response:
        """One result for several photos of one tree."""
        judge = TreeJudge(model, Namer(model.card, language, top))
        named = Tree("tree", [Photo(photo.filename or "") for photo in photos])
        return _json(judge.judge(named, observe(photos)))

    @app.get("/api/model", responses=dict(of_model.items()))
    def description() -> Response:
        """The model's species, thresholds and limits."""
        return _json(describe_model(model))

    specification = with_refusals(app.openapi())
    specification["components"]["schemas"] |= components
    app.openapi = lambda: specification  # type: ignore[method-assign]


def _add_page(app: FastAPI, model: Model, species: list[str]) -> None:
    description, mapper = describe_model(model), EvidenceMapper(model)
    files = page_files("server", species, description)
    del files[WORKER]
    files[""] = files["index.html"]

    @app.get("/docs", include_in_schema=False)
    def docs(request: Request) -> Response:
        page = reference_page(app.openapi(), description, str(request.base_url))
        return Response(page, media_type="text/html", headers=_PAGE_HEADERS)

    @app.post("/look", include_in_schema=False)
    def look(photo: UploadFile, model_id: str) -> Response:
        """What the page's own worker would make of the photo."""
        if model_id != description.id:  # The page would put the wrong names to the numbers.
            raise HTTPException(409, "the server has another model now: reload the page")
        try:
            content = photo.file.read()
            reading = model.reader.read(content, read_photo(content, model.side), with_maps=True)
        except PhotoError as error:
            return _json({"status": Status.ERROR, "error": str(error), "warnings": []})
        seen = model.judge(reading, THUMBNAIL_SIDE)
        probabilities = seen.vote.probabilities
        evidence = mapper.of(reading.embedded, int(np.argmax(probabilities)))["evidence"]
        return _json(
            {
                "status": seen.status,
                "probabilities": probabilities.tolist(),
                "warnings": seen.warnings,
                "thumbnail": seen.thumbnail,
                "evidence": evidence[::EVIDENCE_STEP, ::EVIDENCE_STEP].ravel().tolist(),
            }
        )

    @app.get("/{name:path}", include_in_schema=False)
    def page(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "No such page: /docs lists the API.")
        # Windows' registry may call JavaScript plain text, which browsers refuse.
        kind = _TYPES.get(name.rpartition(".")[2] or "html") or mimetypes.guess_type(name)[0]
        return Response(files[name], media_type=kind, headers=_PAGE_HEADERS)


def _invalid(_: Request, error: RequestValidationError) -> Response:
    causes = (f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
    return _json({"detail": f"{'; '.join(causes)}. /docs describes the API."}, 422)


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
