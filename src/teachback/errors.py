"""The error that is shown without a traceback."""


class UserError(Exception):
    """Something the user can mend. The message names the file or key, the cause and the remedy."""
