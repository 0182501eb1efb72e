"""Offline evaluation: the fit on real and emulated arms, the ranking, and the loop from drive to retraining."""
