"""Ask satellite images questions in plain words."""
