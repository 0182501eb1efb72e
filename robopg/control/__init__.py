"""Measurement to observation, action to command, and the envelope. Arrays in, arrays out, no I/O.

Every function takes a batch: training calls it on many arms, the server and the driver on one, replay on a whole log.
"""
