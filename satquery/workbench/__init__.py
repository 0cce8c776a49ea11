"""Reading, scoring and training on a team's own questions."""
