"""Reading one question, query included, against sentence-transformers' embedding of it, in one run."""

import statistics
import time
from collections.abc import Callable

from sentence_transformers import SentenceTransformer

import satquery
from satquery.config import load_config
from satquery.corpus.styles import TEST_STYLES, load_styles


def main() -> None:
    encoder = load_config().encoder
    plain = SentenceTransformer(encoder.name, revision=encoder.revision, device="cpu")
    readers: dict[str, Callable[[str], object]] = {
        "satquery": satquery.interpret,
        "sentence-transformers": plain.encode,
    }
    questions = [case.text for case in load_styles(TEST_STYLES)]
    times: dict[str, list[float]] = {name: [] for name in readers}
    for start in range(0, len(questions), 50):  # in turns, so that both meet the same load
        for name, read in readers.items():
            read("Warm up.")
            for question in questions[start : start + 50]:
                began = time.perf_counter()
                read(question)
                times[name].append(1000 * (time.perf_counter() - began))
    for name, each in times.items():
        print(f"{name:22} median {statistics.median(each):6.2f} ms, p95 {statistics.quantiles(each, n=20)[-1]:6.2f} ms")
    ours, theirs = map(statistics.median, times.values())
    print(f"{theirs / ours:.1f} times as fast, on {len(questions)} questions")


if __name__ == "__main__":
    main()
