"""A real-time music engine."""
