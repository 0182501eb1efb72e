"""Data only: the built-in arm files and training presets."""
