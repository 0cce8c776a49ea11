"""How near to the figure a sentence stands. Plain text is said in the answer or, if a warning, may be its caution."""


class Aside(str):
    """Goes under "How this was measured": a detail, or a warning that its method gives whatever the image."""


class Proviso(str):
    """A warning that makes the answer less than what was asked, so the answer itself says it."""
