"""What an answer says of the marks that taught it, and of those that could not."""

from collections import Counter
from collections.abc import Iterator

from satquery.analysis.finding import Finding
from satquery.analysis.teaching.marks import MOST_MARKS, MOST_OWN_CLASSES, Teaching, Unused
from satquery.present.amounts import counted, listed
from satquery.schemas import Mark, Result

_UNUSED: dict[Unused, str] = {
    "unlabelled": "without a label. Label a mark yes, no or with a cover",
    "off the image": "off the image. Check that the marks belong to this image",
    "not judged": "under cloud or where there is no data. Mark ground that can be seen",
    "contradictory": "giving one pixel different labels. Keep one of them",
    "too many": f"past the limit of {MOST_MARKS:,} marks and {MOST_OWN_CLASSES} classes of your own",
    "no such image": "naming in “on” an image that is not attached. Name one that is, or none",
    "no class": "labelled cloud or burn scar. Ask about that, and mark it yes or no",
    "cannot be told": "naming a cover that this image cannot show. Supply an optical image",
    "ruled out": "on ground that the question's other conditions rule out",
    "no ground": "saying yes or no, since this question has no estimated ground for that to correct. "
    "Label marks with a cover, or ask where a cover or a change is",
    "not asked": "naming a cover, since this answer does not rest on that image's covers. "
    "Label marks yes or no, or ask about a cover",
    "other question": "saying yes or no of something other than this question asks. "
    "Ask about that, or empty their said_of field",
    "under water": "naming a dry cover where the image shows water. The reference map says what lies under a flood; "
    "if there is no water there, mark it no",
}


def as_taught(result: Result, found: Finding) -> Result:
    teaching = found.teaching
    used = teaching.used
    own = list(_warnings(teaching, used))
    # The user can mend these at once, so they come before any other caution.
    update = {"warnings": [*own, *result.warnings], "caution": own[0] if own else result.caution, "marks": used}
    if used:
        models = list(dict.fromkeys(f"{each.model} features" for each in teaching.refits if each.model))
        marks = counted(len(used), "mark")
        update["method"] = f"{result.method}; taught by {marks}, on {listed(['bands', 'texture', *models])}"
        update["answer"] = f"{result.answer} The map was taught by {marks} ({_kinds(used)})."
    elif teaching.given and teaching.is_first_step:
        update["answer"] = f"{result.answer} No mark could be used, so this answer is untaught."
    return result.model_copy(update=update)


def _kinds(marks: list[Mark]) -> str:
    words = Counter(mark.label if isinstance(mark.label, str) else "yes" if mark.label else "no" for mark in marks)
    ranked = sorted(words, key=lambda word: (word != "yes", word != "no"))
    return listed([f"{words[word]:,} {word}" for word in ranked])


def _warnings(teaching: Teaching, used: list[Mark]) -> Iterator[str]:
    if teaching.is_first_step:
        for why, count in Counter(teaching.unused).items():
            yield f"Not used: {counted(count, 'mark')} {_UNUSED[why]}."
    verdicts = {mark.label for mark in used if isinstance(mark.label, bool)}
    if verdicts == {True}:
        yield "The marks say only yes, so they could only add ground, and may add too much. Mark some places no."
    if verdicts == {False}:
        yield "The marks say only no, so they could only take ground away, and may take too much. Mark some places yes."
    if any(len(each.covers) == 1 for each in teaching.refits):
        yield "The marks name only one cover, so it may take ground that only looks like it. Mark other covers too."
    if overruled := max((each.overruled for each in teaching.refits), default=0):
        yield f"The map overrules {counted(overruled, 'mark')} in patches under the smallest region. Lower that size."
    if teaching.one_date_only:
        yield "Covers were taught on one date only, so the other is untaught where the ground changed. Mark it too."
    if teaching.idle:
        names = listed([f"“{name}”" for name in teaching.idle])
        yield f"No cover is known as {names}, so those marks changed no cover. To correct one, label them with it."
    for name in teaching.guessed:
        yield f"“{name}” has no marks on an image that is asked about, so a model guessed it there. Mark it there too."
    if any(each.lacks_model for each in teaching.refits):
        yield "The vision model for features is off or could not be loaded, so the marks taught by colour and texture."
