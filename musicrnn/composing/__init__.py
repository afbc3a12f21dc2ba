"""From a model and the controls to a piece. Everything is written by `fill.fill`."""
