"""Training examples: an eye with its two contours and its mask."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from irisdoor.iris.geometry import ANGLES, Circle, Floats, Image, fit_contour

# A little more than the segmenter ever sees, so that warping an example does not alias.
IRIS_PX = 136
_TRIALS = 600
_TOLERANCE = 0.025  # of the mask's width


@dataclass(frozen=True, eq=False)
class Example:
    """`mask` is 255 where iris can be seen. The contours go on behind the lids."""

    image: Image
    mask: Image
    pupil: Floats
    limbus: Floats

    def standard(self) -> "Example":
        """The same, resized so that the iris is IRIS_PX across."""
        scale = IRIS_PX / 2 / Circle.of(self.limbus).radius
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        image, mask = (
            np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=how), np.uint8)
            for picture in (self.image, self.mask)
        )
        pupil, limbus = (
            np.asarray((c + 0.5) * scale - 0.5, np.float32) for c in (self.pupil, self.limbus)
        )
        return Example(image, mask, pupil, limbus)

    def without_lashes(self) -> "Example":
        """The same, less the lashes and glints that published masks count as iris."""
        iris = self.mask > 127
        light = np.log(self.image.astype(np.float32) + 12)
        usual = float(np.median(light[iris]))
        thin = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((1, 7), np.uint8))
        dark = iris & (((thin > 0.1) & (light < usual - 0.15)) | (light < usual - 0.6))
        pupil, limbus = Circle.of(self.pupil), Circle.of(self.limbus)
        y, x = np.ogrid[: iris.shape[0], : iris.shape[1]]
        # Crypts are dark too, but lashes hang from the upper lid.
        upper = (y < pupil.y) & (np.hypot(x - pupil.x, y - pupil.y) > 1.15 * pupil.radius)
        lid = upper & ~iris & (np.abs(x - limbus.x) < 0.8 * limbus.radius)
        patches = cv2.connectedComponents((lid | (dark & upper)).view(np.uint8))[1]
        lashes = dark & upper & np.isin(patches, patches[lid])
        glints = self.image > max(235, 1.3 * np.exp(usual))
        return replace(self, mask=np.where(lashes | glints, np.uint8(0), self.mask))


def from_mask(image: Image, mask: Image) -> Example | None:
    """Recover both contours from a mask of the visible iris, or None if it shows too little."""
    mask = np.asarray(cv2.resize(mask, image.shape[::-1]), np.uint8)
    inside = (mask > mask.max() / 2).astype(np.uint8)
    outlines = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    if sum(map(len, outlines)) < 100:
        return None
    edge = np.concatenate(outlines)[:, 0]
    soft = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 2)
    inward = np.stack([g[edge[:, 1], edge[:, 0]] for g in np.gradient(soft)[::-1]], axis=1)
    inward /= np.hypot(*inward.T)[:, None] + 1e-9
    points = edge - inward / 2
    pupil, limbus = (_contour(points, inward, side) for side in (1, -1))
    if pupil is None or limbus is None:
        return None
    inner, outer = Circle.of(pupil), Circle.of(limbus)
    if inner.offset_from(outer) > 0.25 * outer.radius or inner.radius > 0.85 * outer.radius:
        return None
    return Example(image, inside * np.uint8(255), pupil, limbus)


def _contour(points: NDArray[np.float64], inward: NDArray[np.float64], side: int) -> Floats | None:
    """RANSAC for the circle that has the whole mask outside it (side 1) or inside it (side -1)."""
    width = np.ptp(points, axis=0).max()
    triples = points[np.random.default_rng(0).integers(len(points), size=(_TRIALS, 3))]
    system = np.concatenate([2 * triples, np.ones((_TRIALS, 3, 1))], axis=2)
    solvable = np.abs(np.linalg.det(system)) > 1
    solved = np.linalg.solve(system[solvable], (triples[solvable] ** 2).sum(axis=2)[..., None])
    centres = solved[:, :2, 0]
    radii = np.sqrt(solved[:, 2, 0] + (centres**2).sum(axis=1))
    spokes = points - centres[:, None]
    reach = np.hypot(spokes[..., 0], spokes[..., 1]) + 1e-9
    beyond = side * (reach - radii[:, None]) / (_TOLERANCE * width)
    facing = side * (spokes * inward).sum(axis=2) / reach > 0.93
    agree = facing & (np.abs(beyond) < 1)
    score = (agree * (1 - beyond**2 / 2)).sum(axis=1) - 2 * (beyond < -1).sum(axis=1)
    best = np.argmax(np.where(radii < 0.65 * width, score, -np.inf))
    angles = np.arctan2(spokes[best, :, 1], spokes[best, :, 0])
    chosen = agree[best]
    if chosen.sum() < 2 * radii[best]:
        return None
    ray = np.rint(angles / ANGLES[1]).astype(int) % len(ANGLES)
    for _ in range(3):
        counts = np.bincount(ray[chosen], minlength=len(ANGLES))
        means = np.bincount(ray[chosen], reach[best, chosen], len(ANGLES)) / np.maximum(counts, 1)
        contour = fit_contour(tuple(centres[best]), means, counts > 0, (0, 0, 0.02))
        miss = reach[best] - np.hypot(*(contour - centres[best]).T)[ray]
        chosen = facing[best] & (np.abs(miss) < 0.6 * _TOLERANCE * width)
    return contour
