"""CAN frames, and the links that carry them."""
