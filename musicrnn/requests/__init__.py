"""Requests in words: a tagger labels each word with a slot, and each slot becomes an option.

`understanding.py` runs the steps: `text.py` cuts the words, `notes.py` takes out runs of notes,
`features.py` describes each word, `labeller.py` labels it, `slots.py` reads each run of one label,
`negation.py` turns round what is denied, and `options.py` combines the settings.

The tagger learns from requests that `templates.py` invents, with typos, unknown words and
look-alikes mixed in.
"""
