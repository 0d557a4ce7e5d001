"""The one exception that users are meant to see."""


class HsiError(Exception):
    """Something the user can mend. The message is a sentence that names the cause and remedy."""
