"""From a model and a musician's wishes to a piece."""
