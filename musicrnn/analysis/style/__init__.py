"""What a model remembers of a training piece, without its notes."""
