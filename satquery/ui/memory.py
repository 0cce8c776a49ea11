"""The tab remembers the page's fields, since Gradio reloads the page after a lost connection."""

import json
from html import escape
from typing import Any

import gradio as gr

from satquery.ui.controls import IN_BROWSER, LIVE
from satquery.ui.internals import put_first
from satquery.ui.state import Form
from satquery.ui.uploads import expiry_message, uploaded

_VERSION = 1  # scripts/memory.js writes what is read here


def remember(page: gr.Blocks, inputs: Form, question: gr.Textbox, *others: Any) -> None:
    """`others` are fields that are worth keeping, though no answer depends on them."""
    fields = [*inputs.fields, *others]
    # A page that is laid out otherwise, after an update of the server, takes back only the fields that it still has.
    named = {f"{place} {field.elem_id or field.label}": field for place, field in enumerate(fields)}
    # The visitor may be typing before the server replies, so the browser itself puts the question back.
    restored = [field for field in fields if field is not question]

    def restore(saved: str) -> Any:
        held = _held(saved)
        values = {field: _value(field, held[name]) if name in held else field.value for name, field in named.items()}
        kept, gone = inputs.put_back(values)
        if gone:
            gr.Warning(escape(expiry_message(gone)), duration=None, title="Expired")
        return {field: (values | kept)[field] for field in restored}

    keep = f"(...values) => satqueryMemory.keep({json.dumps(list(named))}, values)"
    put_first(page, gr.on([field.change for field in fields], None, fields, js=keep, **IN_BROWSER))
    carrier = gr.Textbox(visible="hidden")
    page.load(None, None, carrier, js="() => satqueryMemory.saved()", **IN_BROWSER)
    restoring = carrier.change(restore, carrier, restored, **LIVE)
    restoring.success(None, js="() => satqueryMemory.start()", **IN_BROWSER)
    restoring.failure(None, js="() => satqueryMemory.unlock()", **IN_BROWSER)


def _held(saved: str) -> dict[str, Any]:
    try:
        held = json.loads(saved)
        return dict(held["fields"]) if held["version"] == _VERSION else {}
    except (ValueError, TypeError, KeyError):
        return {}


def _value(field: Any, held: Any) -> Any:
    """What a listener would be given for the browser's value, or the default if it would be refused."""
    if held is None:
        return field.value
    try:
        if not isinstance(field, gr.File):
            return field.preprocess(held)
        return [uploaded(file["path"]) for file in held] if isinstance(held, list) else uploaded(held["path"])
    except (gr.Error, ValueError, TypeError, KeyError):
        return field.value
