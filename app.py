"""The entry point of a Hugging Face Space; the same as `satquery serve`."""

from satquery.config import load_config
from satquery.ui.server import launch

if __name__ == "__main__":
    launch(load_config())
