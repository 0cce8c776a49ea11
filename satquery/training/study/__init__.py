"""The encoder study: which encoders tell a request from a question about the tool, and at what cost."""
