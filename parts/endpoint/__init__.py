"""The HTTP machinery behind parts.models: where to call, how to carry it, and what the answer means."""
