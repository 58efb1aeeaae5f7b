"""The engine's messages advise the options of our own commands, which HMMER's programs lack."""

import re

from profilehmm.cli.hmmer.parsing import Program


def reworded(message: str, program: Program) -> str:
    """The message less any clause that names an option which this program lacks."""
    options = program.options
    if "--amino" in options:
        message = message.replace("give --alphabet protein", "give --amino")

    def is_foreign(clause: str) -> bool:
        names = re.findall(r"(?:\bbuild |(?<= ))--[a-zA-Z][\w-]*", clause)
        quotes_the_user = "'" in clause
        return not quotes_the_user and any(name not in options for name in names)

    first, *clauses = re.split("(?=[:;] |, or )", message)
    return first + "".join(clause for clause in clauses if not is_foreign(clause))
