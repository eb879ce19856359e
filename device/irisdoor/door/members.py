"""The gallery as the camera's loop sees it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from irisdoor.config import Config
from irisdoor.door.attempt import Attempt, Retries
from irisdoor.gallery import clock
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.iris.matcher import Matcher


class GalleryMembers:
    """Follows the gallery frame by frame, so that no change needs a restart."""

    def __init__(self, view: View, config: Config) -> None:
        self.view = view
        self._liveness = config.liveness
        self._retries = Retries()
        self._problems: tuple[int, list[str]] | None = None

    def attempt(self) -> Attempt:
        return Attempt(self._liveness, self._retries, self.view.pupil_exempt)

    def matcher(self) -> Matcher:
        self.view.refresh()
        return self.view.matcher

    def objection(self, person: str) -> str | None:
        time = clock.check(self.view.gallery)
        decision = self.view.decide(person, time.now, time.doubt is not None)
        return None if decision.granted else str(decision.reason)

    def problems(self) -> list[str]:
        # A changed gallery is loaded now, while nobody is waiting.
        self.matcher()
        revision = self.view.gallery.revision
        if self._problems is None or self._problems[0] != revision:
            self._problems = revision, self.view.problems()
        doubt = clock.check(self.view.gallery).doubt
        timeless = [f"{doubt}, so rights with hours or dates are refused"] if doubt else []
        return [*self._problems[1], *timeless]


@contextlib.contextmanager
def open_members(home: Path, config: Config, *, read_only: bool) -> Iterator[GalleryMembers]:
    """Unless `read_only`, templates that a new encoder derives are kept for the next start."""
    with Gallery(home, read_only=read_only) as gallery:
        yield GalleryMembers(View(gallery), config)
