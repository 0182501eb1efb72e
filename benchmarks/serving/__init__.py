"""Round trips to a policy server, ours beside MLServer."""
