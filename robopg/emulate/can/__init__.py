"""A CAN bus, and the adapters that join a host to it."""
