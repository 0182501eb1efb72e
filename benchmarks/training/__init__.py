"""Training beside Stable-Baselines3 and SBX."""
