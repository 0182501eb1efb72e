"""A server at its rated load for a long time, in bad company."""
