"""How long everything takes that a user can call, and how that grows."""
