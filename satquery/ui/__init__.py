"""The Gradio app. It shows results and holds no rules."""

import os

# Gradio reads this when it is imported, as well as the argument to Blocks.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
# Even so it summarises its last 10,000 events with pandas after every one, which slows a busy server down.
os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(2**62))
os.environ.setdefault("GRADIO_ANALYTICS_MAX_EVENTS", "200")
