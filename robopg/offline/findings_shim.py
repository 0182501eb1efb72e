def commands_are_next_states(r):
    return False
