"""All that the app needs of Gradio and cannot get by public means. tests/ui/test_internals.py guards each."""

import inspect
import json
from collections.abc import Callable, Collection
from typing import Any

import gradio as gr
from gradio import processing_utils
from gradio.mcp import GradioMCPServer
from gradio.state_holder import SessionState

_with_files = GradioMCPServer.convert_strings_to_filedata
_hold = SessionState.__setitem__


def put_first(page: gr.Blocks, listener: Any) -> None:
    """Gradio runs an event's listeners one after another, so a late one waits for every preview before it."""
    bound = page.default_config
    bound.fns = {listener["id"]: bound.fns[listener["id"]]} | bound.fns


def resolve_addresses(resolve: Callable[[str], str]) -> None:
    """Gradio downloads any address given as a file, past the size limit. `resolve` gives its path instead."""

    async def download(url: str, cache_dir: str) -> str:
        return resolve(url)

    _replace(processing_utils, "async_ssrf_protected_download", download)


def keep_own_methods() -> None:
    """Gradio rebuilds a field that a listener skips or updates, without the checks that we put on the instance."""

    def hold(state: SessionState, key: int, rebuilt: Any) -> None:
        own = getattr(state.blocks_config.blocks.get(key), "__dict__", {})
        for name in own.keys() & {"preprocess", "postprocess"}:
            setattr(rebuilt, name, own[name])
        _hold(state, key, rebuilt)

    _replace(SessionState, "__setitem__", hold)


def prepare_arguments(page: gr.Blocks, endpoints: Collection[Callable[..., Any]], data: Collection[str]) -> None:
    """Let a caller leave out trailing arguments, and keep Gradio from looking for files in those named in `data`.

    An earlier reply holds objects that are shaped like files, which may have expired. As JSON text, they pass.
    """
    preprocess = page.preprocess_data

    async def prepared(block_fn: Any, inputs: list[Any], *more: Any, **options: Any) -> Any:
        if block_fn.fn in endpoints:
            parameters = list(inspect.signature(block_fn.fn).parameters.values())
            inputs = [*inputs, *(each.default for each in parameters[len(inputs) :] if each.default is not each.empty)]
            inputs = [_text(v) if each.name in data else v for each, v in zip(parameters, inputs, strict=False)]
        return await preprocess(block_fn, inputs, *more, **options)

    _replace(page, "preprocess_data", prepared)


def expire_with_uploads(page: gr.Blocks, path: str) -> str:
    """Gradio deletes only the old files that it knows of."""
    page.upload_file_set.add(path)
    return path


def speak_json_over_mcp() -> None:
    """Gradio opens any path on the server that is named, however deep, in an argument, and replies with a repr."""

    def arguments(server: GradioMCPServer, given: dict[str, Any], positions: Any) -> Any:
        return _with_files(server, {name: _text(value) for name, value in given.items()}, positions)

    def reply(server: GradioMCPServer, outputs: list[Any], root_url: str) -> list[Any]:
        from mcp.types import TextContent  # an extra

        linked = processing_utils.add_root_url(outputs, root_url, None)
        return [TextContent(type="text", text=json.dumps(each, ensure_ascii=False)) for each in linked]

    _replace(GradioMCPServer, "convert_strings_to_filedata", arguments)
    _replace(GradioMCPServer, "postprocess_output_data", reply)


def _replace(owner: object, name: str, new: Callable[..., Any]) -> None:
    """Under a Gradio that has renamed it, the app must not start without its guards."""
    getattr(owner, name)
    setattr(owner, name, new)


def _text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value
