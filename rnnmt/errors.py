"""Users' mistakes. `cli.main` turns them into one line and an exit code."""


class RnnmtError(Exception):
    """Bad input. The message is one line that names the cause and, where there is one, the cure."""

    exit_code = 1


class UsageError(RnnmtError):
    """An impossible option, or options that contradict each other."""

    exit_code = 2
