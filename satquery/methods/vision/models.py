"""Loading the vision models, once each, when first needed."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from satquery.config import PinnedModel, VisionSettings
from satquery.dispatch.needs import require_vision
from satquery.errors import Cannot, SatQueryError
from satquery.hub import cached_folder, damage, model_folder
from satquery.progress import Downloading, Progress

if TYPE_CHECKING:
    from satquery.methods.vision.features import PatchFeatures
    from satquery.methods.vision.image_text import ImageText
    from satquery.methods.vision.language import LanguageModel

_WEIGHTS = ("config.json", "model.safetensors")
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
FILES = {
    "features": _WEIGHTS,
    "image_text": (*_WEIGHTS, *_TOKENIZER),
    "language": (
        *_WEIGHTS,
        *_TOKENIZER,
        "chat_template.json",
        "generation_config.json",
        "preprocessor_config.json",
        "processor_config.json",
    ),
}


class Vision:
    def __init__(self, settings: VisionSettings) -> None:
        self.settings = settings
        self._loaded: dict[str, Any] = {}
        self._lock = threading.Lock()

    def features(self, progress: Progress) -> "PatchFeatures":
        return self._get("features", progress)

    def image_text(self, progress: Progress) -> "ImageText":
        return self._get("image_text", progress)

    def language(self, progress: Progress) -> "LanguageModel":
        return self._get("language", progress)

    def _get(self, role: str, progress: Progress) -> Any:
        pinned: PinnedModel = getattr(self.settings, role)
        require_vision(self.settings, role)
        with self._lock:
            if role not in self._loaded:
                folder = cached_folder(pinned, FILES[role])
                progress(0.02, f"Loading {pinned.name}" if folder else Downloading(f"Downloading {pinned.name}, once"))
                try:
                    self._loaded[role] = self._load(role, folder or model_folder(pinned, FILES[role], progress), pinned)
                except SatQueryError as error:
                    raise Cannot(error.message) from error
                except (OSError, ValueError, ImportError, SafetensorError) as error:
                    raise Cannot(
                        damage(pinned, FILES[role])
                        or f"The vision model {pinned.name} could not be loaded ({type(error).__name__}); "
                        f"check vision.{role} in the config."
                    ) from error
            return self._loaded[role]

    def _load(self, role: str, folder: Path, pinned: PinnedModel) -> Any:
        from satquery.devices import pick_device
        from satquery.methods.vision.features import PatchFeatures
        from satquery.methods.vision.image_text import ImageText
        from satquery.methods.vision.language import LanguageModel

        kind = {"features": PatchFeatures, "image_text": ImageText, "language": LanguageModel}[role]
        return kind(folder, pick_device(self.settings.device), Path(pinned.name).name)
