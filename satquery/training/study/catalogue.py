"""The models that are compared, cheapest first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from satquery.training.study.probes import fit_adapter, fit_e5_linear, fit_e5_mlp
from satquery.training.study.scorer import Scorer, TrainingSet
from satquery.training.study.scratch import fit_scratch
from satquery.training.study.sparse import fit_sparse
from satquery.training.study.tuned import fit_tuned


@dataclass(frozen=True)
class Entry:
    name: str
    title: str
    architecture: str  # the sizes of one architecture compete for a place in the other-families test
    kind: str
    effort: float  # roughly the seconds that one run takes; it only paces the progress bar
    fit: Callable[[TrainingSet], Scorer]
    modules: tuple[str, ...]  # the code, under satquery.training, that decides its scores
    settings: tuple[str, ...] = ()  # the sections of the config that do
    shape: tuple[int, ...] = ()
    other_families: bool = True


def _scratch(title: str, shape: tuple[int, int], effort: float) -> Entry:
    architecture, *size = title.lower().split()
    modules = ("study.scratch",)
    fit = partial(fit_scratch, architecture, shape)
    return Entry(f"{architecture}_{''.join(size)}", title, architecture, "scratch", effort, fit, modules, shape=shape)


_FROZEN = "study.probes", "encoder", "adapter"
CATALOGUE = (
    Entry("sparse", "Sparse n-grams", "sparse", "sparse", 1, fit_sparse, ("study.sparse",)),
    Entry("e5_linear", "Frozen e5, linear", "e5_linear", "frozen", 4, fit_e5_linear, _FROZEN),
    Entry("e5_mlp", "Frozen e5, MLP", "e5_mlp", "frozen", 2, fit_e5_mlp, _FROZEN),
    Entry("minilm_frozen", "Frozen MiniLM", "minilm_frozen", "frozen", 6, fit_adapter, _FROZEN, ("encoder", "frozen")),
    _scratch("CharCNN 27 k", (32, 40), 8),
    _scratch("CharCNN 149 k", (64, 144), 18),
    _scratch("BiGRU 129 k", (48, 48), 7),
    _scratch("BiGRU 356 k", (112, 96), 11),
    _scratch("BiGRU 1.1 M", (288, 176), 20),
    _scratch("Transformer 558 k", (112, 2), 22),
    _scratch("Transformer 2.0 M", (176, 4), 60),
    Entry(
        "minilm_finetuned",
        "Fine-tuned MiniLM",
        "minilm_finetuned",
        "finetuned",
        130,
        fit_tuned,
        (*_FROZEN, "study.tuned", "finetune", "augment"),
        ("encoder", "finetuned"),
        other_families=False,  # five more runs would add a quarter to the whole study
    ),
)
