"""The device side of what Dynamixel and Feetech servos have in common."""
