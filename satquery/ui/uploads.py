"""The file box that every upload goes through."""

from typing import Any

import gradio as gr

BY_ADDRESS = "A file was given by its web address; upload the file itself."


def upload_box(**options: Any) -> gr.File:
    """A gr.File with two habits removed. It is patched, since Gradio writes a stub file beside any subclass."""
    box = gr.File(**options)
    keep = box.async_move_resource_to_block_cache

    async def keep_uploads_only(path: Any) -> Any:
        # Gradio would download an address, past the size limit and on a stranger's say-so.
        if str(path).lower().startswith(("http://", "https://")):
            raise gr.Error(BY_ADDRESS, print_exception=False)
        return await keep(path)

    box.async_move_resource_to_block_cache = keep_uploads_only
    # Gradio's own version leaves an empty file behind on every call, which here is every keystroke.
    box._process_single_file = lambda file: file.path
    return box
