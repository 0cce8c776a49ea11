"""Stage 1: what the text asks for. Nothing here sees an image or imports torch."""
