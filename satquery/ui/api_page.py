"""The page that shows how to call this server, written from the endpoints' docstrings."""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any

from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from satquery.present.markup import render


def api_page(endpoints: Sequence[Callable[..., Any]], *, login: bool, mcp: bool) -> APIRoute:
    html = render("api", endpoints=[_describe(each) for each in endpoints], login=login, mcp=mcp)
    return APIRoute("/api", lambda: HTMLResponse(html), include_in_schema=False)


def _describe(endpoint: Callable[..., Any]) -> dict[str, Any]:
    summary, listed, returns = re.split(r"\n\n(?:Args|Returns):\n", inspect.getdoc(endpoint) or "")
    meanings = dict(line.strip().split(": ", 1) for line in listed.splitlines())
    arguments = {name: meanings[name] for name in inspect.signature(endpoint).parameters}
    return {"name": endpoint.__name__, "summary": summary, "arguments": arguments, "returns": returns.strip()}
