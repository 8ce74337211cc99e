"""Other people's models of a duration, as methods of an experiment. They need the extra `peers`."""
