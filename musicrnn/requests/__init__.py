"""Requests in words: a tagger labels each word with a slot, and each slot becomes an option."""
