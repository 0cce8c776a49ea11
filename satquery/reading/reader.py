"""Questions in, readings out."""

from collections.abc import Sequence

from satquery.config import Config
from satquery.errors import SatQueryError
from satquery.reading.arbitration import arbitrate
from satquery.reading.artifact import Artifact, Calibration, load_artifact, model_path
from satquery.reading.language import looks_foreign
from satquery.reading.learned import decode
from satquery.reading.long_text import condense
from satquery.reading.network import Network, Output
from satquery.reading.question import clean_question
from satquery.schemas import Reading


class Reader:
    """The configured model with the rules behind it, or the rules alone if it cannot be loaded."""

    def __init__(self, config: Config, artifact: Artifact | None = None) -> None:
        self.config = config
        self.network: Network | None = None
        self.problem = "The config selects the lexical reader."
        if config.reader != "lexical" or config.model or artifact:
            try:
                self.network = Network(artifact or load_artifact(model_path(config)), config.encoder, config.precision)
            except (SatQueryError, OSError) as error:
                self.problem = str(error)
        if self.network:
            self.calibration, self.warnings = self.network.artifact.spec.calibration, self.network.warnings
        else:
            self.calibration = Calibration(threshold=config.calibration.reference_threshold)
            self.warnings = [f"Only keyword rules are reading, and they often misread. {self.problem}"]

    def require_network(self) -> Network:
        if self.network is None:
            raise SatQueryError("model_unavailable", f"This needs a trained model. {self.problem}")
        return self.network

    def read(self, questions: Sequence[str], threshold: float | None = None) -> list[Reading]:
        texts = [clean_question(question) for question in questions]
        threshold = self.config.threshold if threshold is None else threshold
        calibration = self.calibration
        if threshold is not None:
            calibration = calibration.model_copy(update={"threshold": threshold})
        if self.network is None:
            return [arbitrate(t, None, calibration, foreign=looks_foreign(t), warnings=self.warnings) for t in texts]
        outputs = self.network.run(texts)
        return [self._decide(text, output, calibration) for text, output in zip(texts, outputs, strict=True)]

    def _decide(self, text: str, output: Output, calibration: Calibration) -> Reading:
        warnings = self.warnings
        if output.encoding.overflowing:
            network = self.require_network()
            text, cut = condense(text, network, self.config.encoder.max_length)
            output, warnings = network.run([text])[0], [*warnings, cut]
        foreign = looks_foreign(text, output.encoding)
        return arbitrate(text, decode(text, output, calibration), calibration, foreign=foreign, warnings=warnings)
