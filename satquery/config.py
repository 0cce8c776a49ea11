"""Settings: configs/base.yaml, overlaid with the user's file and validated."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from satquery.errors import SatQueryError
from satquery.labels import Capability
from satquery.locations import CONFIGS

Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PinnedModel(Section):
    name: str = Field(min_length=1)
    revision: str = Field(min_length=1)


class EncoderSettings(PinnedModel):
    width: PositiveInt
    max_length: int = Field(ge=1, le=256)  # the tokenizer would ignore more, silently
    device: str


class CorpusSettings(Section):
    validation_batches: tuple[str, ...]
    test_batches: tuple[str, ...]
    seed: int


class FitSettings(Section):
    seeds: tuple[int, ...] = Field(min_length=1)
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: float = Field(ge=0)
    dropout: float = Field(ge=0, lt=1)


class FinetuneSettings(FitSettings):
    lora_rank: PositiveInt
    query_rows: int = Field(ge=0)


class CalibrationSettings(Section):
    reference_threshold: Share
    target_accuracy: Share
    candidate_coverage: Share
    gate: Share
    silent_errors: Share


class DispatchSettings(Section):
    capabilities: tuple[Capability, ...]
    max_steps: PositiveInt
    lexical_discount: Share
    settled_at: Share


class Limits(Section):
    max_side: PositiveInt
    max_samples: PositiveInt
    max_bands: PositiveInt
    max_block_mb: PositiveInt
    max_upload_mb: PositiveInt
    max_unpacked_mb: PositiveInt
    max_files: PositiveInt
    max_dates: PositiveInt
    max_zones_mb: PositiveInt
    max_zones: PositiveInt
    max_zone_vertices: PositiveInt
    max_layers: PositiveInt
    max_layer_mb: PositiveInt
    max_layer_text_mb: PositiveInt
    max_layer_features: PositiveInt
    max_layer_side: PositiveInt


class AnalysisSettings(Section):
    classifier: Literal["auto", "rules"]
    sensitivity: Share
    min_region_px: PositiveInt
    max_pixels: PositiveInt
    cache_mb: int = Field(ge=0)


class VisionSettings(Section):
    enabled: bool
    device: str
    features: PinnedModel
    image_text: PinnedModel
    language: PinnedModel


class CatalogueSettings(Section):
    enabled: bool
    url: Annotated[str, Field(pattern=r"^https?://[^/@\s]+(/\S*)?$")]
    collections: tuple[str, ...]
    hosts: tuple[str, ...]
    max_km2: PositiveFloat
    max_items: PositiveInt
    max_passes: PositiveInt
    max_months: PositiveInt
    max_mb: PositiveFloat
    max_seconds: PositiveFloat
    timeout_seconds: PositiveFloat
    retries: int = Field(ge=0)
    cache_mb: float = Field(ge=0)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class ServerSettings(Section):
    analyses: PositiveInt
    waiting_analyses: int = Field(ge=0)
    analysis_seconds: PositiveFloat
    queue: PositiveInt
    keep_minutes: PositiveFloat
    base_map: Annotated[str, Field(pattern=r"^https?://.*(\{[xyz]\}.*){3}")] | None
    base_map_credit: str


class Config(Section):
    version: Literal[1]
    reader: Literal["finetuned", "frozen", "lexical"]
    model: Path | None
    threshold: Share | None
    precision: Literal["int8", "fp32"]
    encoder: EncoderSettings
    corpus: CorpusSettings
    frozen: FitSettings
    finetuned: FinetuneSettings
    calibration: CalibrationSettings
    dispatch: DispatchSettings
    limits: Limits
    analysis: AnalysisSettings
    vision: VisionSettings
    catalogue: CatalogueSettings
    server: ServerSettings


ConfigSource = str | Path | Mapping[str, Any] | Config | None


def load_config(source: ConfigSource = None, **overrides: Any) -> Config:
    """The defaults, then `source` (a YAML file or a mapping), then the overrides that are not None."""
    if isinstance(source, Config):
        source = source.model_dump()
    given = _read(Path(source)) if isinstance(source, str | Path) else source or {}
    values = _overlay(_read(CONFIGS / "base.yaml"), given)
    values = _overlay(values, {key: value for key, value in overrides.items() if value is not None})
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = "is not a known key" if first["type"] == "extra_forbidden" else f"is invalid ({first['msg']})"
        raise SatQueryError("invalid_option", f"The setting {key} {cause}; see configs/base.yaml.") from None


def _read(path: Path) -> Mapping[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise SatQueryError(
            "invalid_option", f"The config {path} cannot be read ({error}); give the path of a YAML file."
        ) from None
    if not isinstance(values, dict):
        raise SatQueryError("invalid_option", f"The config {path} holds no settings; write it as `key: value` lines.")
    return values


def _overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _overlay(base[key], value) if nested else value
    return merged
