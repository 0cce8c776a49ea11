"""The Gradio app. It shows results and holds no rules."""

import os

# Gradio reads this when it is imported, as well as the argument to Blocks.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
