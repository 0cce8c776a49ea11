"""The inputs of the from-scratch models."""

from collections.abc import Sequence

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

CODE_POINTS, MAX_CHARACTERS = 256, 64
VOCABULARY, MAX_TOKENS = 2048, 24
UNKNOWN = 1  # 0 is padding. It also stands for an empty text, which is what "???" becomes.


class CodePoints:
    size = CODE_POINTS

    def __call__(self, text: str) -> list[int]:
        return [point if 0 < point < CODE_POINTS else UNKNOWN for point in map(ord, text[:MAX_CHARACTERS])] or [UNKNOWN]


class BytePairs:
    def __init__(self, texts: Sequence[str]) -> None:
        self.tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        trainer = trainers.BpeTrainer(vocab_size=VOCABULARY, special_tokens=["[PAD]", "[UNK]"], show_progress=False)
        self.tokenizer.train_from_iterator(texts, trainer)
        self.size = self.tokenizer.get_vocab_size()

    def __call__(self, text: str) -> list[int]:
        return self.tokenizer.encode(text).ids[:MAX_TOKENS] or [UNKNOWN]
