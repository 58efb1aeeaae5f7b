"""Files of models, read where they lie as a database is: by name, and only as far as needed."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

from profilehmm.alphabet import Alphabet
from profilehmm.api.inputs.model_files import ModelFile, model_files, seekable_file
from profilehmm.api.inputs.models import Model, calibrated, contents
from profilehmm.database.collection import PROFILE, ModelCollection, ModelSummary, summary_of
from profilehmm.errors import InputError
from profilehmm.io.streams import PathLike, label
from profilehmm.profiles.formats.clans import Clans, Membership
from profilehmm.profiles.formats.hmmer.header import Header
from profilehmm.profiles.formats.hmmer.pressed import Pressed, Unchanged, open_pressed
from profilehmm.profiles.formats.hmmer.reader import (
    PROFILES_SUFFIX,
    is_on_disk,
    read_records,
    record_at,
)
from profilehmm.profiles.formats.side_tables import SideTable
from profilehmm.profiles.library import Library
from profilehmm.profiles.profile import Profile


class FileLibrary(ModelCollection):
    """The models of a file, a pressed library, a folder or an archive, which cannot be changed.

    Of HMMER's files only the headers are read at first. Alignments are built at once.
    """

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self._cleanup, self._lock = contextlib.ExitStack(), threading.Lock()
        self._entries: list[ModelSummary] = []
        self._loaders: list[Callable[[], Model]] = []
        self._pressed: list[Pressed] = []
        self._on_disk: list[Unchanged] = []
        self._tables: list[SideTable] = []
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self._clans = self._read_files(model_files(path, self._cleanup, tables=True))
            if not self._entries:
                raise InputError(f"{label(path)} holds no models")
            on_failure.pop_all()
        self.sources += [file.location for file in self._on_disk]
        self.sources.append(f"{self.location}{PROFILES_SUFFIX}")
        for place, entry in enumerate(self._entries):
            if entry.kind == PROFILE and (found := self._clans.find(entry.accession, entry.name)):
                self._entries[place] = entry._replace(clan=found.clan)
        for header in (header for pressed in self._pressed for header in pressed.headers):
            fields = header.fields
            fields |= self._clans.fields_of(fields.get("accession", ""), fields["name"])
            for table in self._tables:
                fields |= table.fields_of(fields)
        for table, place in itertools.product(self._tables, range(len(self._entries))):
            if (entry := self._entries[place]).kind == PROFILE:
                fields = entry._asdict() | table.fields_of(entry._asdict())
                self._entries[place] = ModelSummary._make(map(fields.get, entry._fields))

    def _read_files(self, every: list[ModelFile]) -> Clans:
        memberships: list[Membership] = []
        for are_profiles, files in itertools.groupby(every, lambda f: f.content == "profiles"):
            for item in files if are_profiles else contents(list(files)):
                if isinstance(item, ModelFile):
                    self._read_headers(item.path)
                elif isinstance(item, Clans):
                    memberships += item
                elif isinstance(item, SideTable):
                    self._tables.append(item)
                else:
                    self._entries.append(summary_of(item))
                    self._loaders.append(partial(_same, item))
        return Clans(memberships)

    def _read_headers(self, path: PathLike) -> None:
        watched = Unchanged(path) if is_on_disk(path) else None
        self._on_disk += [watched] if watched else []
        if pressed := open_pressed(path):
            self._pressed.append(pressed)
            self._entries += map(_summary, pressed.headers)
            self._loaders += (partial(pressed.profile, i) for i in range(len(pressed.headers)))
            return
        place = watched.location if watched else path
        plain = cache(lambda: Unchanged(seekable_file(place, self._cleanup)))

        def profile_at(offset: int) -> Profile:
            if watched:
                watched.check()
            if not offset:  # all that most files of a folder hold, and it needs no copy
                return next(read_records(place)).profile()
            with self._lock, plain().open() as file:
                return record_at(file, label(path), offset).profile()

        for record in read_records(path):
            self._entries.append(_summary(record.header))
            self._loaders.append(partial(profile_at, record.offset))

    def close(self) -> None:
        self.is_closed = True
        self._cleanup.close()

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        self._check_open()
        for file in self._on_disk:
            file.check()
        yield

    def entries(self) -> list[ModelSummary]:
        return list(self._entries)

    def entry(self, name: str) -> ModelSummary:
        return self._entries[self._place(name)]

    def get(self, name: str) -> Model:
        return self._load(self._place(name))

    def models(self) -> Iterator[Model]:
        return map(self._load, range(len(self._entries)))

    def clans(self) -> Clans:
        return self._clans

    def library(self, alphabet: Alphabet) -> Library:
        if self._pressed_library:
            return self._pressed_library
        wanted = PROFILE, alphabet.name
        places = [i for i, e in enumerate(self._entries) if (e.kind, e.alphabet) == wanted]
        return Library.of([m for m in map(self._load, places) if isinstance(m, Profile)])

    @cached_property
    def _pressed_library(self) -> Library | None:
        whole = [own for own in self._pressed if len(own.headers) == len(self._entries)]
        return whole[0].library() if whole else None

    def _load(self, place: int) -> Model:
        self._check_open()
        model = calibrated(self._loaders[place]())
        if isinstance(model, Profile):
            model = self._clans.apply(model)
            for table in self._tables:
                model = table.apply(model)
        return model

    def _place(self, key: str) -> int:
        self.resolve(key)
        places = self._places[key.encode(errors="replace").decode()]
        if len(places) > 1:
            raise InputError(f"{self.path} holds {len(places)} models named {key!r}: rename one")
        return places[0]

    def _names_for(self, key: str) -> Sequence[str]:
        return [self._entries[place].name for place in self._places.get(key, ())]

    @cached_property
    def _places(self) -> Mapping[str, list[int]]:
        """By name, or else by the accession up to its end or any dot."""
        names, accessions = defaultdict(list), defaultdict(list)
        for place, entry in enumerate(self._entries):
            names[entry.name].append(place)
            for start in itertools.accumulate(entry.accession.split("."), "{}.{}".format):
                accessions[start].append(place)
        accessions.pop("", None)
        return dict(accessions | names)


def _summary(header: Header) -> ModelSummary:
    texts = (header.fields.get(name, "") for name in ("accession", "clan", "description"))
    return ModelSummary(header.fields["name"], PROFILE, header.alphabet.name, header.nodes, *texts)


def _same(model: Any) -> Any:
    return model
