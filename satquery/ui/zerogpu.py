"""Standing on a ZeroGPU Space as a CPU app. Anywhere else, nothing here has an effect."""

import os

import gradio as gr

from satquery.config import Config, load_config


def on_zerogpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def keep_to_cpu(config: Config) -> Config:
    """ZeroGPU lends its card only inside a @spaces.GPU call, which a worker process never is."""
    if not on_zerogpu():
        return config
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # workers inherit it, so that no library finds a card by itself
    return load_config(config, vision={"device": "cpu"})


def bind_idle_gpu_function() -> None:
    """ZeroGPU starts an app only if an event has a @spaces.GPU function. Nobody can click this one."""
    if on_zerogpu():
        import spaces  # the Space's builder installs it

        gr.Button(visible=False).click(spaces.GPU(_idle), api_visibility="private")


def _idle() -> None:
    """Use no GPU time."""
