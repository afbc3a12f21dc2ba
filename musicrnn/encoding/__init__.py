"""Pieces as tokens, and what the network is told beside each token."""
