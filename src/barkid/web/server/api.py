"""The server, and its JSON API, which takes uploads and never a path."""

from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, File, Query, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError

from barkid.errors import BarkidError
from barkid.inventory.trees import Tree
from barkid.model.description import Description, describe_model
from barkid.model.naming import DEFAULT_TOP, Namer
from barkid.model.results import Identification
from barkid.model.runtime import Model, Prediction, to_result
from barkid.parallel import core_count, map_in_order
from barkid.photos.photo import Photo
from barkid.survey.tree_results import TreeJudge, TreeResult
from barkid.version import __version__
from barkid.web.server.guards import MAX_UPLOAD_BYTES, Guards
from barkid.web.server.page import PAGE_HEADERS, add_page, as_json
from barkid.web.server.reference import reference_page, with_refusals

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
    app.exception_handler(BarkidError)(lambda _, error: as_json({"detail": str(error)}, 422))
    app.exception_handler(RequestValidationError)(_invalid)
    _add_api(app, model)
    add_page(app, model, species)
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
        """A result for each photo, in order. One that can't be read has the status `error`.

        `bark` is the part that was read: left, top, right and bottom, as shares of the upright
        photo. An `unfamiliar` result has a `reason`. With `unlike known bark`, its candidates are
        only the closest matches. With `no bark`, it has none.
        """
        namer = Namer(model.card, language, top)
        seen = zip(photos, observe(photos), strict=True)
        return as_json([to_result(photo.filename, it, namer) for photo, it in seen])

    @app.post("/api/tree", responses=dict(of_tree.items()))
    def tree(photos: Photos, top: Top = DEFAULT_TOP, language: Language = None) -> Response:
        """One result for several photos of one tree, judged together. `reason` is as a photo's."""
        judge = TreeJudge(model, Namer(model.card, language, top))
        named = Tree("tree", [Photo(photo.filename or "") for photo in photos])
        return as_json(judge.judge(named, observe(photos)))

    @app.get("/api/model", responses=dict(of_model.items()))
    def description() -> Response:
        """The model's species, thresholds and limits."""
        return as_json(describe_model(model))

    specification = with_refusals(app.openapi())
    specification["components"]["schemas"] |= components
    app.openapi = lambda: specification  # type: ignore[method-assign]

    @app.get("/docs", include_in_schema=False)
    def docs(request: Request) -> Response:
        page = reference_page(specification, describe_model(model), str(request.base_url))
        return Response(page, media_type="text/html", headers=PAGE_HEADERS)


def _invalid(_: Request, error: RequestValidationError) -> Response:
    causes = (f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
    return as_json({"detail": f"{'; '.join(causes)}. /docs describes the API."}, 422)
