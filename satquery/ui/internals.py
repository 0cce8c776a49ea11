"""All that the app needs of Gradio and cannot get by public means. tests/ui/test_internals.py guards each."""

import asyncio
import inspect
import json
from collections.abc import Callable, Collection
from contextlib import nullcontext
from copy import copy
from typing import Any

import gradio as gr
from gradio import processing_utils
from gradio.components.plot import PlotData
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
    for listener in page.fns.values():
        if listener.fn in endpoints:  # both leave an endpoint's values as they are, at the cost of a thread for each
            listener.preprocess = listener.postprocess = False

    async def prepared(block_fn: Any, inputs: list[Any], *more: Any, **options: Any) -> Any:
        if block_fn.fn in endpoints:
            parameters = list(inspect.signature(block_fn.fn).parameters.values())
            inputs = [*inputs, *(each.default for each in parameters[len(inputs) :] if each.default is not each.empty)]
            inputs = [_text(v) if each.name in data else v for each, v in zip(parameters, inputs, strict=False)]
        return await preprocess(block_fn, inputs, *more, **options)

    _replace(page, "preprocess_data", prepared)


def serve_directly(page: gr.Blocks) -> None:
    """Listeners that skip the queue keep to their concurrency limit, and pay little for their many fields.

    Gradio hands each input to a thread in turn, and rebuilds each output that the listener left out.
    """
    process, preprocess, postprocess = page.process_api, page.preprocess_data, page.postprocess_data
    direct = [each for each in page.fns.values() if each.fn and not each.queue]
    turns = {each: asyncio.Semaphore(each.concurrency_limit) for each in direct if type(each.concurrency_limit) is int}

    async def in_turn(block_fn: Any, *more: Any, **options: Any) -> Any:
        async with turns.get(block_fn, nullcontext()):
            return await process(block_fn, *more, **options)

    async def all_at_once(block_fn: Any, inputs: list[Any], state: Any, *more: Any, **options: Any) -> Any:
        if block_fn not in turns:
            return await preprocess(block_fn, inputs, state, *more, **options)
        state = state or SessionState(page)
        checked = await preprocess(_changed(block_fn, preprocess=False), inputs, state, *more, **options)
        fields = [state[field._id] for field in block_fn.inputs]
        return await asyncio.to_thread(list, map(_preprocessed, fields, checked))

    async def only_given(block_fn: Any, made: Any, state: Any) -> Any:
        if block_fn not in turns or not isinstance(made, dict) or not made.keys() <= set(block_fn.outputs):
            return await postprocess(block_fn, made, state)
        sent = {
            field: (await postprocess(_changed(block_fn, outputs=[field]), value, state))[0]
            for field, value in made.items()
        }
        return [sent.get(field, gr.skip()) for field in block_fn.outputs]

    _replace(page, "process_api", in_turn)
    _replace(page, "preprocess_data", all_at_once)
    _replace(page, "postprocess_data", only_given)


def plot_of(figure: dict[str, Any]) -> PlotData:
    """A gr.Plot's value. Plotly's own Figure takes longer to check its fields than the reader takes to read."""
    return PlotData(type="plotly", plot=json.dumps(figure, separators=(",", ":")))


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


def _changed(listener: Any, **fields: Any) -> Any:
    vars(changed := copy(listener)).update(fields)
    return changed


def _preprocessed(field: Any, value: Any) -> Any:
    return field.preprocess(field.data_model.model_validate(value) if field.data_model and value is not None else value)


def _text(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value
