"""How long `satquery route` takes without images, cold and warm, beside loading the encoder the usual way."""

import os
from tempfile import TemporaryDirectory

from measure import machine, measure

ROUTE = "from satquery.cli import app; app(['route', 'Where is the water?'], standalone_mode=False)"
USUAL = """
from satquery.config import load_config
from sentence_transformers import SentenceTransformer
encoder = load_config().encoder
SentenceTransformer(encoder.name, revision=encoder.revision).encode("Where is the water?")
"""

if __name__ == "__main__":
    print(machine())
    usual = measure(USUAL)  # first, so that the download is in neither figure below
    with TemporaryDirectory() as cache:
        os.environ["SATQUERY_CACHE"] = cache
        runs = {"sentence-transformers": usual, "route, cold": measure(ROUTE), "route, warm": measure(ROUTE, repeats=5)}
    for name, run in runs.items():
        print(f"{name:22} {run.seconds:5.2f} s ({run.seconds / usual.seconds:.2f}×), {run.peak_mb:4.0f} MB")
