"""Questions in, readings out."""

from collections.abc import Sequence
from dataclasses import replace

from satquery.config import Config, load_config
from satquery.errors import SatQueryError
from satquery.locations import ARTIFACTS
from satquery.query.model import Query, Zone
from satquery.query.tasks import task_of, with_fusion
from satquery.reading.arbitration import arbitrate
from satquery.reading.artifact import Artifact, ConfidenceCalibration, load_artifact, model_path
from satquery.reading.attached import NOTHING, Attached
from satquery.reading.language import looks_foreign
from satquery.reading.learned import condense, decode
from satquery.reading.lookup import look_up
from satquery.reading.network import Network, Output
from satquery.reading.plain import parse_plainly
from satquery.reading.queries import Meant, QueryReader
from satquery.reading.question import clean_question
from satquery.reading.tags import LABELS
from satquery.reading.topics import topics_of
from satquery.reading.understanding import Previous, Understanding, queries_of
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
            self.calibration = ConfidenceCalibration(threshold=config.calibration.reference_threshold)
            self.warnings = [f"Only keyword rules are reading, and they often misread. {self.problem}"]
        self.queries = self._query_reader(self.network) if self.network else None

    def require_network(self) -> Network:
        if self.network is None:
            raise SatQueryError("model_unavailable", f"This needs a trained model. {self.problem}")
        return self.network

    def read(self, questions: Sequence[str], threshold: float | None = None) -> list[Reading]:
        return [each.reading for each in self.understand(questions, threshold)]

    def understand(
        self,
        questions: Sequence[str],
        threshold: float | None = None,
        attached: Attached = NOTHING,
        previous: Previous | None = None,
    ) -> list[Understanding]:
        texts = [clean_question(question) for question in questions]
        threshold = self.config.threshold if threshold is None else threshold
        calibration = self.calibration
        if threshold is not None:
            calibration = calibration.model_copy(update={"threshold": threshold})
        outputs = self.network.run(texts) if self.network else [None] * len(texts)
        read = [self._decide(text, output, calibration) for text, output in zip(texts, outputs, strict=True)]
        if self.queries and self.queries.network is not self.network:
            beside = self.queries.network.run([text for text, _, _ in read])
            read = [(text, output, reading) for (text, _, reading), output in zip(read, beside, strict=True)]
        return [_finish(self._understood(*each, attached, previous)) for each in read]

    def _decide(
        self, text: str, output: Output | None, calibration: ConfidenceCalibration
    ) -> tuple[str, Output | None, Reading]:
        warnings = self.warnings
        if output is None:
            return text, None, arbitrate(text, None, calibration, foreign=looks_foreign(text), warnings=warnings)
        if output.encoding.overflowing:
            network = self.require_network()
            text, cut = condense(text, network, self.config.encoder.max_length)
            output, warnings = network.run([text])[0], [*warnings, cut]
        opinion, foreign = decode(text, output, calibration), looks_foreign(text, output.encoding)
        return text, output, arbitrate(text, opinion, calibration, foreign=foreign, warnings=warnings)

    def _understood(
        self,
        text: str,
        output: Output | None,
        reading: Reading,
        attached: Attached,
        previous: Previous | None,
    ) -> Understanding:
        def meant(last: Query | None) -> Meant:
            if self.queries and output:
                return self.queries.read(text, output, reading.task, attached, last)
            parse = look_up(parse_plainly(text, reading.task), attached)
            return Meant(tuple(queries_of([parse], last)), parse.follows)

        if reading.task == "unsupported" and not reading.capability_question and attached != NOTHING:
            # "The population of Ely" is trivia, until Ely's boundary and a population layer are attached.
            own = meant(None)
            if not own.follows and _measures_a_layer(query := own.queries[0], attached):
                task = task_of(query)
                measured = {"task": task, "candidates": [task], "language_output": True, "temporal": task == "change"}
                reading = reading.model_copy(update=measured | {"above_threshold": False})
        if reading.task == "unsupported" and not (previous and self._follows(text, output, reading)):
            topics = topics_of(text) if reading.capability_question else []
            return Understanding(reading.model_copy(update={"topics": topics}), ())
        alone = meant(None)
        told = {
            "query": alone.queries[0],
            "query_confidence": alone.confidence,
            "alternatives": list(alone.alternatives),
        }
        reading = reading.model_copy(update={**told, "follow_up": alone.follows})
        found = meant(previous.query) if previous else alone
        if not (previous and found.follows):
            return Understanding(reading, found.queries, found.alternatives, None, found.confidence)
        # A few words such as "and in acres?" have no task of their own; the amended query has.
        task = task_of(found.queries[0], "optical_sar" if previous.fused else None)
        confidence = reading.confidence if found.confidence is None else found.confidence
        settled = {"task": task, "candidates": [task], "temporal": task == "change", "confidence": confidence}
        reading = reading.model_copy(update={**settled, "above_threshold": confidence >= reading.threshold})
        return Understanding(reading, found.queries, found.alternatives, previous.question, found.confidence)

    def _follows(self, text: str, output: Output | None, reading: Reading) -> bool:
        if self.queries and output:
            return self.queries.is_a_follow_up(text, output)
        return parse_plainly(text, reading.task).follows and not reading.capability_question

    def _query_reader(self, network: Network) -> QueryReader | None:
        """A model with no query layer of its own, or one with other labels, has the shipped one beside it."""
        spec = network.artifact.spec.query
        try:
            if spec is None or spec.labels != LABELS:
                shipped = load_artifact(ARTIFACTS / "finetuned")
                own = shipped.spec.revision == self.config.encoder.revision  # and so perhaps in a local folder
                network = Network(shipped, self.config.encoder if own else load_config().encoder, self.config.precision)
            return QueryReader(network) if network.artifact.spec.query else None
        except (SatQueryError, OSError) as error:
            self.warnings = [*self.warnings, f"Only plain questions are understood. {error}"]
            return None


def _measures_a_layer(query: Query, attached: Attached) -> bool:
    layer = query.layer.name if query.layer else query.index and query.index.layer
    zones = {each.name for each in query.selections() if isinstance(each, Zone)}
    return layer in attached.layers and bool(zones) and zones <= {*attached.zones} and not query.unread


def _finish(meant: Understanding) -> Understanding:
    """The queries say all that the words did, so that they run alike when they are edited or given back."""
    reading = meant.reading

    def whole(query: Query, *, first: bool = True) -> Query:
        return with_fusion(query, reading.task == "optical_sar" or (not first and "optical_sar" in reading.also))

    queries = tuple(whole(query, first=not place) for place, query in enumerate(meant.queries))
    alone = [whole(query) for query in (reading.query, *reading.alternatives) if query]
    told = reading.model_copy(update={"query": alone[0], "alternatives": alone[1:]}) if alone else reading
    return replace(meant, reading=told, queries=queries, alternatives=tuple(map(whole, meant.alternatives)))
