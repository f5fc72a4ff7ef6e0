"""The API's description: its refusals in openapi.json, and the page at /docs."""

from typing import Any
from urllib.parse import urlencode

from barkid.model.description import Description
from barkid.model.naming import DEFAULT_TOP
from barkid.templates import render
from barkid.web.server.guards import MAX_UPLOAD_BYTES, MOST_WAITING, UPLOAD_SECONDS

Specification = dict[str, Any]

_REFUSAL = {
    "title": "Refusal",
    "type": "object",
    "properties": {"detail": {"type": "string", "description": "The cause, in words."}},
    "required": ["detail"],
}
_OF_ANY_REQUEST = {
    "400": "The Host header is not this computer's, or the form is broken or has too many files.",
    "403": "The Origin header names another site.",
}
_OF_AN_UPLOAD = _OF_ANY_REQUEST | {
    "408": f"The upload took over {UPLOAD_SECONDS} seconds.",
    "413": f"The upload is over {MAX_UPLOAD_BYTES // 10**6} MB.",
    "422": "There are no photos, or a parameter is wrong.",
    "503": f"{MOST_WAITING} uploads are waiting already.",
}


def with_refusals(specification: Specification) -> Specification:
    """Describe the errors that this server sends, in place of those that FastAPI assumes."""
    schemas = specification["components"]["schemas"]
    for assumed in ("HTTPValidationError", "ValidationError"):
        del schemas[assumed]
    schemas["Refusal"] = _REFUSAL
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    for methods in specification["paths"].values():
        for method, route in methods.items():
            for code, cause in (_OF_AN_UPLOAD if method == "post" else _OF_ANY_REQUEST).items():
                route["responses"][code] = {"description": cause, "content": content}
    return specification


def reference_page(specification: Specification, model: Description, address: str) -> bytes:
    """Its examples use the `address` that the reader came by, and only what the model has."""
    languages = sorted({code for label in model.labels for code in label.common_names})
    query: dict[str, object] = {"top": DEFAULT_TOP}
    if languages:
        query["language"] = model.language if model.language in languages else languages[0]
    return render(
        "api.html",
        api=specification,
        origin=address.rstrip("/"),
        query=urlencode(query),
        languages=languages,
        refusals=_OF_AN_UPLOAD,
    )
