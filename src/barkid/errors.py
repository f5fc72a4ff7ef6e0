"""Errors that a user can cause and can mend. The message names the cause."""


class BarkidError(Exception):
    """Base of every error that barkid raises on purpose."""


class PhotoError(BarkidError):
    """A photo could not be read."""


class ModelError(BarkidError):
    """A model file or a backbone could not be used."""


class DataError(BarkidError):
    """A data set, a table or a recipe could not be used."""


class OutputError(BarkidError):
    """A result could not be written where it was asked for."""


class ServiceError(BarkidError):
    """The service that photos are gathered from could not be used."""
