"""`POST /api/v1/lineage`: where OpenLineage's clients send their events unless told otherwise."""

import io
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from dbt_provenance.exchange.ingest.intake import Intake
from dbt_provenance.exchange.ingest.json_values import LARGEST_EVENT, json_values
from dbt_provenance.exchange.ingest.text import lines_of
from dbt_provenance.web.api.common import Json, body_up_to, feed_of, needs

router = APIRouter(tags=["Events"])

_LARGEST_UNZIPPED = 4 * LARGEST_EVENT
_RESPONSES = {
    207: "Some events were refused, and the others are stored.",
    400: "No event could be used.",
    413: "The body is too large.",
}


@router.post(
    "/api/v1/lineage",
    summary="Take in OpenLineage events",
    status_code=201,
    dependencies=[needs("write")],
    responses={status: {"description": words} for status, words in _RESPONSES.items()},
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}},
)
def post_events(request: Request, body: Annotated[bytes, Depends(body_up_to(LARGEST_EVENT))]) -> Json:
    """One event, an array or JSON Lines, gzipped or not. They are stored before the answer is sent."""
    intake = Intake(request.app.state.home, feed_of(request))
    intake.take("body", json_values(lines_of(io.BytesIO(body), _LARGEST_UNZIPPED)))
    intake.flush()
    tally = intake.tally
    if tally.accepted and not tally.refused:
        return Json(tally.to_dict(), 201)
    detail = str(tally.refusals[0]) if tally.refusals else "The body holds no event."
    return Json({"detail": detail, **tally.to_dict()}, 207 if tally.accepted else 400)
