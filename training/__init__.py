"""Scripts that make the model files that ship with the package."""
