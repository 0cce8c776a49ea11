"""Stage 2: what can run on these images. Pure functions of facts: no model, file or clock."""
