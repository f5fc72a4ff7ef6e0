"""The studio's routes. Each decodes a request, calls `barkid.studio`, and encodes the answer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from barkid.errors import BarkidError, DataError, PhotoError
from barkid.studio import name_edits, plot_edits, previews, tasks, tree_edits
from barkid.studio.browsing import view_folder
from barkid.studio.checking import draw_check
from barkid.studio.edits import Seen, StaleError, UnconfirmedError
from barkid.studio.jobs import explained
from barkid.studio.pictures import picture
from barkid.studio.screens import SCREENS
from barkid.studio.session import Session
from barkid.studio.workspace import Workspace

WEB = Path(__file__).parents[1]
PROJECT = "/api/projects/{project}"
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_STATUSES = {
    StaleError: 409,
    UnconfirmedError: 428,
    PhotoError: 404,
    BarkidError: 422,
    OSError: 422,
}

type AnyEdit = (
    name_edits.Name
    | name_edits.Skip
    | name_edits.KeepName
    | name_edits.RenameSpecies
    | name_edits.AnswerCheck
    | tree_edits.Describe
    | tree_edits.RenameSurvey
    | tree_edits.LeaveOut
    | tree_edits.Split
    | tree_edits.MovePhotos
    | tree_edits.Merge
    | plot_edits.SetPlotArea
    | plot_edits.SetEmptyPlot
)
type AnyTask = (
    previews.PreviewPhotos
    | previews.PreviewSheet
    | tasks.Export
    | tasks.MakeModel
    | tasks.GatherModel
    | tasks.UseModel
    | tasks.UseBackbone
    | tasks.FindPhotos
)


class Fields(msgspec.Struct):
    """The body of the simpler requests, each of which uses a few of these."""

    folder: str = ""
    name: str = ""
    step: int = 0
    task: int = 0
    size: int = 0
    is_on: bool = False
    survey: str = ""
    trees: list[Seen | None] = []


def create_app(session: Session) -> Starlette:
    """It must be put behind a `StudioGuard`."""
    return Starlette(routes=[*_session_routes(session), *_project_routes(session), *_page_routes()])


def _session_routes(session: Session) -> list[Route]:
    return [
        _get("/api/status", lambda _: {"project": session.status()}),
        _get("/api/start", lambda _: session.start_screen()),
        _get("/api/folder", lambda it: view_folder(it.query_params.get("path", ""))),
        _post("/api/open", lambda _, body: session.open(body.folder).id),
        _post("/api/new", lambda _, body: session.create(body.folder, body.name).id),
        _post("/api/demo", lambda _, body: session.open_demo(body.folder).id),
    ]


def _project_routes(session: Session) -> list[Route]:
    def workspace_of(request: Request) -> Workspace:
        return session.workspace(request.path_params["project"])

    def change(name: str, act: Callable[[Workspace, Any], object], body: Any = Fields) -> Route:
        return _post(f"{PROJECT}/{name}", lambda it, sent: act(workspace_of(it), sent), body)

    def screen(name: str) -> Route:
        path = f"{PROJECT}/screens/{name}"
        return _get(path, lambda it: SCREENS[name](workspace_of(it), it.query_params))

    def turn_back(direction: Literal["undo", "redo"]) -> Route:
        return change(direction, lambda it, body: it.turn_back(direction, body.step))

    def check(workspace: Workspace, body: Fields) -> object:
        return workspace.take(lambda it: draw_check(it, workspace.learner.advice(), body.size))

    def photo(request: Request) -> Response:
        id, size = request.path_params["photo"], request.path_params["size"]
        headers = {"Cache-Control": "private, max-age=3600"}
        return Response(picture(workspace_of(request), id, size), 200, headers, "image/jpeg")

    def result(request: Request) -> Response:
        file = workspace_of(request).finished_task(request.path_params["task"]).kept
        if not (isinstance(file, Path) and file.is_file()):
            raise DataError("That result is no longer there: save it again.")
        return FileResponse(file, filename=file.name, media_type="application/octet-stream")

    return [
        *map(screen, SCREENS),
        _get(PROJECT + "/photos/{photo:int}/{size}", photo),
        _get(PROJECT + "/results/{task:int}", result),
        change("edit", lambda it, edit: it.take(edit.step), AnyEdit),
        turn_back("undo"),
        turn_back("redo"),
        change("check", check),
        change("task", lambda it, task: task.start(it).shown, AnyTask),
        change("dismiss", lambda it, body: it.dismiss_task(body.task)),
        change("add", lambda it, body: previews.accept(it, body.task, body.survey)),
        change("align", lambda it, to: previews.accept_pairs(it, to.task, to.survey, to.trees)),
        change("reading", lambda it, body: it.set_reading(is_on=body.is_on)),
        change("close", lambda *_: session.close()),
    ]


def _page_routes() -> Sequence[Route]:
    """One for each of the page's own files, so no path in a request ever reaches the disk."""
    files = {f"/{it.parent.name}/{it.name}": it for it in WEB.glob("*/*") if _is_the_studios(it)}
    files["/"] = files.pop("/studio/index.html")
    files["/templates/base.css"] = WEB.parent / "templates" / "base.css"

    def route(path: str, file: Path) -> Route:
        return _get(path, lambda _: Response(file.read_bytes(), media_type=_TYPES[file.suffix]))

    return [route(path, file) for path, file in files.items()]


def _is_the_studios(file: Path) -> bool:
    return file.parent.name in ("studio", "shared") and file.suffix in _TYPES


def _get(path: str, answer: Callable[[Request], object]) -> Route:
    def endpoint(request: Request) -> Response:
        return _respond(lambda: answer(request))

    return Route(path, endpoint)


def _post(path: str, answer: Callable[[Request, Any], object], body: Any = Fields) -> Route:
    decoder = msgspec.json.Decoder(body)

    async def endpoint(request: Request) -> Response:
        sent = await request.body()
        return await run_in_threadpool(_respond, lambda: answer(request, decoder.decode(sent)))

    return Route(path, endpoint, methods=["POST"])


def _respond(answer: Callable[[], object]) -> Response:
    try:
        value = answer()
        return value if isinstance(value, Response) else _json({} if value is None else value)
    except msgspec.DecodeError as error:
        return _json({"detail": f"The studio did not understand that: {error}."}, 422)
    except Exception as error:  # The page shows whatever went wrong, and stays usable.
        status = next((it for kind, it in _STATUSES.items() if isinstance(error, kind)), 500)
        return _json({"detail": explained(error)}, status)


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
