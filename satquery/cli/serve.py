"""`satquery serve`."""

from typing import Annotated

from typer import Option

from satquery.cli import options as opt
from satquery.config import load_config


def serve(
    host: Annotated[str | None, Option(help="The address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="[default: the first free one from 7860]")] = None,
    mcp: Annotated[bool, Option("--mcp", help="Also offer interpret, route and ask as MCP tools.")] = False,
    config: opt.ConfigFile = None,
    model: opt.Model = None,
) -> None:
    """Start the app."""
    settings = load_config(config, model=model)
    from satquery.ui.folder import server_folder

    with server_folder():
        from satquery.ui.server import run_app

        run_app(settings, host=host, port=port, mcp=mcp)
