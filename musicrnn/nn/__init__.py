"""Recurrent networks, their gradients and their optimiser: NumPy only, and nothing of music."""
