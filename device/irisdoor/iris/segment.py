"""From a rough circle to the pupil, the limbus and the mask."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris import kernels
from irisdoor.iris.geometry import DIRECTIONS, Circle, Floats, Image, fit_contour, ovalness
from irisdoor.iris.network import infer
from irisdoor.iris.views import CROP_PX, CROP_RADII, MAP_PX, segmenter_view

# How firmly each harmonic of a contour's radius is held back. A pupil may be lumpy.
_LIMBUS_STIFFNESS = (0.0, 0.0, 0.0)
_PUPIL_STIFFNESS = (0.0, 0.0, 0.0, 0.05, 0.1)
_EDGE_STIFFNESS = (0.0, 0.0, 0.02, 0.15, 0.25, 0.4, 0.6)

_LARGEST_PUPIL = 0.88  # of the iris
_MOST_OFF_CENTRE = 0.3  # iris radii
_GOOD_GUESS = 0.2  # iris radii of error in the rough circle, beyond which the crop is taken again
# A clear eye leaves a doubt under 3 cells, a hard one up to 5, and a blob in noise 4 or more.
_SOME_DOUBT, _MOST_DOUBT = 3.5, 6.0
_SURE_LOG_ODDS = 2
_LEAST_SURE = 0.68  # of the mask. Lower finds more eyes under glare, and some in folds of skin
_EDGE_REACH = 0.04  # iris radii searched to each side of the network's pupil
_EDGE_ROWS = 13
_LEAST_ARC = 0.3  # of the pupil's edge, to fit it anew
_UNCLEAR_WEIGHT, _HIDDEN_WEIGHT = 0.3, 0.02  # of the network's outline, beside a clear edge


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Two contours of (N, 2) frame pixels, and where between them the iris can be seen."""

    pupil: Floats
    limbus: Floats
    usable: Floats  # a square map of log-odds that a place shows iris
    origin: tuple[float, float]  # the frame position of usable[0, 0]
    pitch: float  # frame pixels from one cell of `usable` to the next
    doubt: float = 0.0  # the width, in cells, of the band in which a contour might lie

    @cached_property
    def pupil_circle(self) -> Circle:
        """The circle nearest to the pupil's edge."""
        return Circle.of(self.pupil)

    @cached_property
    def limbus_circle(self) -> Circle:
        """The circle nearest to the limbus."""
        return Circle.of(self.limbus)

    @cached_property
    def foreshortening(self) -> complex:
        """The ovalness that both contours share, which comes of looking past the camera."""
        return (ovalness(self.pupil) + ovalness(self.limbus)) / 2

    def mask(self, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """Which pixels of a frame of this shape show iris."""
        place = np.array([[self.pitch, 0, self.origin[0]], [0, self.pitch, self.origin[1]]])
        return np.greater(cv2.warpAffine(self.usable, place, shape[::-1], borderValue=(-9,)), 0)

    def usable_between(self, inner: Floats, outer: Floats, shape: tuple[int, int]) -> Floats:
        """The log-odds of visible iris, on the rubber sheet between two contours."""
        origin = np.array(self.origin, np.float32)
        return kernels.sheet(
            self.usable, (inner - origin) / self.pitch, (outer - origin) / self.pitch, *shape
        )


def segment(image: Image, rough: Circle) -> Segmentation | None:
    """The eye at or near a rough limbus, or None if there is none."""
    found = _look(image, rough)
    if found is None:
        return None
    limbus = found.limbus_circle
    error = (limbus.offset_from(rough) + abs(limbus.radius - rough.radius)) / limbus.radius
    looks: list[Segmentation | None] = [found]
    if error > _GOOD_GUESS or found.doubt > _SOME_DOUBT:
        # A crop that cuts the limbus off hides the mistake, so a doubtful one is also taken wider.
        scales = (1.0, 1.25) if found.doubt > _SOME_DOUBT else (1.0,)
        looks += [_look(image, limbus._replace(radius=scale * limbus.radius)) for scale in scales]
    eyes = [each for each in looks if each and _is_an_eye(each)]
    best = min(eyes, key=lambda each: each.doubt, default=None)
    return replace(best, pupil=_sharpen_pupil(image, best)) if best else None


def _is_an_eye(found: Segmentation) -> bool:
    """Doubtful contours are believed only when the network is sure of the iris between them."""
    if found.doubt <= _SOME_DOUBT:
        return True
    sure, likely = (np.count_nonzero(found.usable > log_odds) for log_odds in (_SURE_LOG_ODDS, 0))
    return found.doubt < _MOST_DOUBT and sure > _LEAST_SURE * likely


def _look(image: Image, rough: Circle) -> Segmentation | None:
    side = round(rough.radius * CROP_RADII)
    left, top = round(rough.x - side / 2), round(rough.y - side / 2)
    crop = _crop(image, left, top, side)
    if crop is None:
        return None
    maps = np.ascontiguousarray(infer("segmenter", segmenter_view(crop)).transpose(2, 0, 1))
    pupil, limbus = _outline(maps[1], _PUPIL_STIFFNESS), _outline(maps[2], _LIMBUS_STIFFNESS)
    if pupil is None or limbus is None:
        return None
    doubt = max(_doubt(maps[1], pupil), _doubt(maps[2], limbus))
    pitch = side / MAP_PX
    origin = (left + (pitch - 1) / 2, top + (pitch - 1) / 2)
    pupil, limbus = (np.asarray(c * pitch + origin, np.float32) for c in (pupil, limbus))
    found = Segmentation(pupil, limbus, maps[0], origin, pitch, doubt)
    inner, outer = found.pupil_circle, found.limbus_circle
    plausible = (
        inner.radius < _LARGEST_PUPIL * outer.radius
        and inner.offset_from(outer) < _MOST_OFF_CENTRE * outer.radius
    )
    return found if plausible else None


def _doubt(log_odds: Floats, contour: Floats) -> float:
    return np.count_nonzero(np.abs(log_odds) < _SURE_LOG_ODDS) / (
        2 * np.pi * Circle.of(contour).radius
    )


def _crop(image: Image, left: int, top: int, side: int) -> Image | None:
    """A square of the frame at CROP_PX. Beyond the frame its last pixels repeat."""
    part = image[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    if not part.size:
        return None
    above, before = max(-top, 0), max(-left, 0)
    below, after = side - above - part.shape[0], side - before - part.shape[1]
    square = cv2.copyMakeBorder(part, above, below, before, after, cv2.BORDER_REPLICATE)
    if side > 1.25 * CROP_PX:  # by way of twice the size, where averaging is fast
        square = cv2.resize(square, (2 * CROP_PX, 2 * CROP_PX))
    return np.asarray(cv2.resize(square, (CROP_PX, CROP_PX)), np.uint8)


def _outline(log_odds: Floats, stiffness: tuple[float, ...]) -> Floats | None:
    """The smooth contour of the disc that a map shows, in the map's cells."""
    moments = cv2.moments((log_odds > 0).view(np.uint8), binaryImage=True)
    if not moments["m00"]:
        return None
    x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    radii = kernels.disc_radii(log_odds, x, y, DIRECTIONS)
    seen = radii > 0
    if np.count_nonzero(seen) < 2 * _LEAST_ARC * len(seen):
        return None
    return fit_contour((x, y), radii, seen, stiffness)


def _sharpen_pupil(image: Image, found: Segmentation) -> Floats:
    """The pupil, fitted to the steepest edge in the full-size frame wherever iris borders it.

    Under a lid the network's outline is only a faint guide, so that the arc there stays round.
    """
    reach = max(2.5, _EDGE_REACH * found.limbus_circle.radius)
    inner, outer = found.pupil - reach * DIRECTIONS, found.pupil + reach * DIRECTIONS
    points = len(DIRECTIONS)
    in_view = found.usable_between(outer, outer + 2 * reach * DIRECTIONS, (1, points))[0] > 0
    if np.count_nonzero(in_view) < _LEAST_ARC * points:
        return found.pupil
    band = kernels.sheet(image, inner, outer, _EDGE_ROWS, 3 * points)
    rows, clear = kernels.steepest_rows(band, in_view)

    centre = found.pupil_circle[:2]
    radii = ((found.pupil - centre) * DIRECTIONS).sum(axis=1)
    radii += clear * ((rows + 0.5) / _EDGE_ROWS * 2 - 1) * reach
    weights = np.where(clear, 1, np.where(in_view, _UNCLEAR_WEIGHT, _HIDDEN_WEIGHT))
    return fit_contour(centre, radii, weights, _EDGE_STIFFNESS)
