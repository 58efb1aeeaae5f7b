"""Files that list models by name or accession, as `hmmfetch -f` takes them."""

from __future__ import annotations

from profilehmm.api.inputs.model_files import ModelFile
from profilehmm.database import ModelCollection
from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, first_lines, label, open_text


def read_names(path: PathLike) -> list[str]:
    """The first word of each line that is not blank or a comment."""
    with open_text(path) as stream:
        return _first_words(list(stream))


def required_names(path: PathLike) -> list[str]:
    """As `read_names`, where no names would be taken for all of them."""
    if not (names := read_names(path)):
        raise InputError(f"{label(path)} holds no names: give a name or accession on each line")
    return names


def lists_names(file: ModelFile, collection: ModelCollection) -> bool:
    """Whether a file that is no model or alignment names models of the collection."""
    if file.content != "alignments":
        return False
    from profilehmm.api.inputs.library_folders import may_hold_models

    with open_text(file.path) as stream:
        lines = first_lines(stream)
    is_model = may_hold_models(file.path, "".join(lines))
    return not is_model and any(map(collection.find, _first_words(lines)[:20]))


def _first_words(lines: list[str]) -> list[str]:
    return [words[0] for words in map(str.split, lines) if words and not words[0].startswith("#")]
