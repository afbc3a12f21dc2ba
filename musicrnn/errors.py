"""The errors that musicrnn raises. Each message names the cause and the cure."""


class MusicError(Exception):
    """The root of every error that musicrnn raises on purpose."""


class OptionError(MusicError, ValueError):
    """A wrong call: an option that cannot be read, or options that clash."""


class UnreadableError(MusicError):
    """A file from which no music can be had. The message is the reason, without the path."""


class ModelError(MusicError):
    """A model file that is missing, damaged, foreign or too new."""


class MusicWarning(UserWarning):
    """Something was done, but less well than was asked."""
