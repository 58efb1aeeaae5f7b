"""What `mkdocs.yml` needs to make a site of pages that are written to be read in the repository."""

import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]


def on_files(files, config):
    """Add the README as the front page, and the files outside docs/ that pages link to."""
    files.append(File.generated(config, "index.md", abs_src_path=str(ROOT / "README.md")))
    for pattern in ("LICENSE", "examples/README.md", "notebooks/*.ipynb"):
        for path in ROOT.glob(pattern):
            place = path.relative_to(ROOT).as_posix()
            files.append(File.generated(config, place, abs_src_path=str(path)))


def on_page_markdown(markdown, **_):
    """On the site, docs/ and the repository's root are one folder."""
    return re.sub(r'(\]\(|src=")(docs|\.\.)/', r"\1", markdown)


class BorrowedMethods(griffe.Extension):
    """Show the methods that a class takes from another module, and inherited docstrings."""

    def on_class(self, *, cls, loader, **_):
        for name, member in list(cls.members.items()):
            # Such as `fit = fit`, or `viterbi = inference.viterbi`.
            if isinstance(getattr(member, "value", None), griffe.ExprName | griffe.ExprAttribute):
                first, dot, rest = str(member.value).partition(".")
                origin = cls.module.imports.get(first, "")
                if origin.startswith("profilehmm."):
                    try:
                        found = loader.modules_collection[origin + dot + rest]
                    except KeyError:  # an attribute of an instance, such as `PROTEIN.name`
                        continue
                    if found.is_function:
                        cls.set_member(name, _as_method(found, name, member.lineno))
            elif member.is_function and not member.docstring:
                inherited = (base.members[name] for base in cls.mro() if name in base.members)
                member.docstring = next((m.docstring for m in inherited if m.docstring), None)


def _as_method(function, name, line):
    return griffe.Function(
        name,
        lineno=line,
        parameters=griffe.Parameters(*list(function.parameters)[1:]),
        returns=function.returns,
        docstring=function.docstring,
    )


class FencedDoctests(griffe.Extension):
    """Markdown would take a docstring's `>>>` for a quotation."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(
                r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value
            )
