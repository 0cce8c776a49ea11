"""Running the trained model through ONNX Runtime."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

from satquery.config import EncoderSettings
from satquery.errors import SatQueryError
from satquery.reading.artifact import Artifact, unusable
from satquery.reading.prepare import prepare, prepared_paths

TOKENS_PER_BATCH = 256  # small enough for the activations to stay in the processor's cache
WORKERS = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class Output:
    """The model's raw view of one text."""

    encoding: Encoding
    embedding: np.ndarray
    logits: dict[str, list[float]]
    tokens: np.ndarray | None = None  # (tokens, TOKEN_LOGITS), from a fine-tuned model
    query: np.ndarray | None = None  # (tokens, len(tags.LABELS)), from one with a query layer


class Network:
    tokenizer: Tokenizer
    _session: onnxruntime.InferenceSession

    def __init__(self, artifact: Artifact, encoder: EncoderSettings, precision: str) -> None:
        if artifact.spec.revision != encoder.revision:
            cause = f"it was trained on {artifact.spec.encoder} at {artifact.spec.revision}, not the configured encoder"
            raise unusable(artifact.folder, cause)
        self.artifact, self.precision = artifact, precision
        self.warnings = list(artifact.warnings)
        try:
            self._load(encoder)
        except SatQueryError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            if precision == "fp32":
                raise unusable(artifact.folder, f"it could not be prepared ({type(error).__name__})") from error
            self._fall_back(encoder, error)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(encoder.max_length)
        ends = np.cumsum(list(artifact.spec.heads.values()))
        sizes = artifact.spec.heads.items()
        self._slices = {name: slice(end - size, end) for (name, size), end in zip(sizes, ends.tolist(), strict=True)}

    def _fall_back(self, encoder: EncoderSettings, cause: Exception) -> None:
        plain = Network(self.artifact, encoder, "fp32")
        self._session, self.tokenizer, self.precision = plain._session, plain.tokenizer, "fp32"
        self.warnings.append(f"The int8 model could not be prepared ({type(cause).__name__}); fp32 is used, slower.")

    def _load(self, encoder: EncoderSettings) -> None:
        try:
            self._open()
        except Exception:  # absent or damaged: both are a cache miss
            prepare(self.artifact, encoder, self.precision)
            self._open()

    def _open(self) -> None:
        graph, tokenizer = prepared_paths(self.artifact, self.precision)
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        options = onnxruntime.SessionOptions()
        # One question is too little work to share out; batches and visitors run side by side instead.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # Processors without VNNI clip their int8 sums unless asked not to, and then read some questions otherwise.
        options.add_session_config_entry("session.x64quantprecision", "1")
        # The fused residual and layer norm is slower on a CPU than its parts.
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def run(self, texts: Sequence[str]) -> list[Output]:
        # encode_batch would wake a thread pool for a single question.
        encodings = self.tokenizer.encode_batch(texts) if len(texts) > 1 else list(map(self.tokenizer.encode, texts))
        by_length = defaultdict(list)
        for index, encoding in enumerate(encodings):
            by_length[len(encoding)].append(index)
        batches = []
        for length, indices in sorted(by_length.items()):
            size = max(1, TOKENS_PER_BATCH // length)
            batches += [indices[start : start + size] for start in range(0, len(indices), size)]

        def run_batch(indices: list[int]) -> list[np.ndarray]:
            return self._session.run(None, {"ids": np.array([encodings[i].ids for i in indices], np.int64)})

        if len(batches) > 1:
            with ThreadPoolExecutor(WORKERS) as pool:
                results = list(pool.map(run_batch, batches))
        else:
            results = [run_batch(indices) for indices in batches]

        outputs = {}
        for indices, (embeddings, logits, *tokens) in zip(batches, results, strict=True):
            for row, (index, values) in enumerate(zip(indices, logits.tolist(), strict=True)):
                heads = {name: values[where] for name, where in self._slices.items()}
                outputs[index] = Output(encodings[index], embeddings[row], heads, *(each[row] for each in tokens))
        return [outputs[index] for index in range(len(texts))]
