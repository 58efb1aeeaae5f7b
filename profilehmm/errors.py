"""What is the user's to fix, as opposed to a fault of ours."""


class InputError(ValueError):
    """Input that cannot be used. The one-line message names the place, the cause and the cure."""


class InputWarning(UserWarning):
    """Input that was used, but perhaps not as its owner expects."""
