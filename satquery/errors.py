"""The one error that users see."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict

ErrorCode = Literal[
    "empty_question",
    "question_too_long",
    "too_many_images",
    "unreadable_image",
    "image_too_large",
    "invalid_option",
    "unreadable_table",
    "model_unavailable",
    "output_exists",
    "unwritable_output",
    "download_failed",
    "no_imagery",
    "analysis_stopped",
    "server_busy",
]
Name = TypeVar("Name", bound=str)


class Choice(BaseModel):
    """One way to settle what SatQuery will not guess. Asking again with it runs."""

    model_config = ConfigDict(frozen=True)

    label: str
    arguments: dict[str, Any] = {}  # of `ask`, such as `query`, `zone_field` or `reference_legend`
    image: int | None = None  # the image, from 0, that `corrections` are for
    corrections: dict[str, Any] = {}  # as `Source` takes them
    images: list[int] = []  # in a series: every image that they are for, if that is more than `image`

    def on_images(self, places: Iterable[int]) -> "Choice":
        first, *others = sorted(set(places))
        return self.model_copy(update={"image": first, "images": [first, *others] if others else []})

    def corrects(self, image: int) -> bool:
        return image in (self.images or [self.image or 0])

    def typed_corrections(self) -> dict[str, str]:
        return {name: as_typed(value) for name, value in self.corrections.items()}


def as_typed(value: object) -> str:
    """A correction as it is typed in a field or an option."""
    return "" if value is None else ",".join(value) if isinstance(value, list | tuple) else str(value)


class SatQueryError(ValueError):
    """Bad input or a missing resource. The message is one line that names the input, the cause and the fix."""

    def __init__(self, code: ErrorCode, message: str, choices: Sequence[Choice] = ()) -> None:
        self.code, self.choices = code, list(choices)
        self.message = " ".join(message.split())
        super().__init__(code, self.message, self.choices)

    def __str__(self) -> str:
        return self.message


def one_of(value: object, allowed: Collection[Name], what: str) -> Name:
    """Return `value` if it is allowed, else refuse it and list the choices."""
    if not isinstance(value, str) or value not in allowed:
        raise SatQueryError("invalid_option", f"{value!r} is not a known {what}; use one of {', '.join(allowed)}.")
    return cast(Name, value)


class Cannot(Exception):
    """A step cannot be answered on these images. It is no error: the result says why, and what would help."""

    def __init__(self, reason: str, remedy: str = "", choices: Sequence[Choice] = ()) -> None:
        super().__init__(f"{reason} {remedy}".strip())
        self.reason, self.remedy, self.choices = reason, remedy, list(choices)
