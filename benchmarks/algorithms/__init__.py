"""Every algorithm beside Stable-Baselines3 and the published figures."""
