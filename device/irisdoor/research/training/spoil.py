"""What other cameras, lights and rooms do to a picture. Brightness here runs from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from irisdoor.iris.geometry import Circle, Floats, Image
from irisdoor.simulate.anatomy import smooth_noise
from irisdoor.simulate.sensor import grain


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A value that is as likely to be halved as doubled."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _point(x: float, y: float) -> tuple[int, int]:
    return round(x), round(y)


def clutter(rng: Generator, shape: tuple[int, int]) -> Floats:
    """Anything but an eye: shading, noise, lines, letters, discs and rings."""
    cells = (int(rng.integers(2, 24)), int(rng.integers(2, 24)))
    light = rng.uniform(0.05, 0.9) + log_uniform(rng, 0.005, 0.3) * smooth_noise(rng, cells, shape)
    light = np.asarray(light, np.float32)
    for _ in range(rng.choice([0, 2, 6, 20])):
        a, b = (_point(*(rng.random(2) * shape[::-1])) for _ in range(2))
        tone, size = (rng.random() ** 2,), round(log_uniform(rng, 2, 0.4 * max(shape)))
        match rng.integers(5):
            case 0:
                cv2.line(light, a, b, tone, int(rng.integers(1, 6)))
            case 1:
                cv2.rectangle(light, a, b, tone, int(rng.choice([-1, 2])))
            case 2:
                cv2.putText(light, "Q8e0@o", a, 0, size / 20, tone, 1 + size // 12)
            case _:
                cv2.circle(light, a, size, tone, int(rng.choice([-1, -1, 1, 3])))
    if rng.random() < 0.2:
        light += np.float32(rng.uniform(0, 0.4)) * grain(shape, int(rng.integers(2**31)))
    return light


def reflections(rng: Generator, shape: tuple[int, int], iris: Circle) -> Floats:
    """Light to add: a camera's glints, and sometimes glare on spectacles."""
    shine = np.zeros(shape, np.float32)
    for _ in range(rng.choice([0, 0, 1, 2, 5])):
        at = _point(*rng.normal(iris[:2], 0.4 * iris.radius))
        cv2.circle(shine, at, round(iris.radius * rng.uniform(0.02, 0.09)), (1.5,), -1)
    for _ in range(rng.choice(4, p=[0.75, 0.13, 0.08, 0.04])):
        at = _point(*rng.normal(iris[:2], 0.9 * iris.radius))
        axes = _point(*(iris.radius * rng.uniform(0.1, 0.45) * rng.uniform(0.7, 1.3, 2)))
        tone = rng.choice([log_uniform(rng, 0.08, 1.5), 1.5])
        cv2.ellipse(shine, at, axes, rng.uniform(0, 180), 0, 360, (tone,), -1)
    reach = (1 + round(iris.radius * rng.uniform(0.1, 0.5)),) * 2
    halo = cv2.blur(cv2.blur(shine, reach), reach) * np.float32(rng.uniform(0, 0.8))
    return np.asarray(cv2.GaussianBlur(shine, (0, 0), rng.uniform(0.5, 1.6)) + halo, np.float32)


def spectacle_frame(rng: Generator, shape: tuple[int, int], iris: Circle) -> Floats:
    """How much of each pixel is covered by the rim of a lens, which is out of focus."""
    cover = np.zeros(shape, np.uint8)
    centre = _point(*rng.normal(iris[:2], 0.6 * iris.radius))
    axes = _point(*(iris.radius * rng.uniform((2.5, 1.3), (4.5, 2.8))))
    width = 1 + round(iris.radius * rng.uniform(0.03, 0.4))
    cv2.ellipse(cover, centre, axes, rng.normal(0, 10), 0, 360, (255,), width)
    soft = cv2.blur(cover, (1 + round(iris.radius * rng.uniform(0.02, 0.2)),) * 2)
    return np.asarray(soft * np.float32(1 / 255), np.float32)


def strands(rng: Generator, shape: tuple[int, int], iris: Circle) -> Floats:
    """How much of each pixel is covered by hair or mascara."""
    cover = np.zeros(shape, np.uint8)
    for _ in range(rng.integers(1, 14)):
        start = iris[:2] + iris.radius * np.array([rng.uniform(-1.3, 1.3), rng.uniform(-1.4, -0.7)])
        steps = iris.radius * rng.normal((0, 0.3), 0.13, (3, 2))
        line = np.vstack([start, start + steps.cumsum(axis=0)]).astype(np.int32)
        cv2.polylines(cover, [line], False, (255,), int(rng.choice([1, 1, 2])), cv2.LINE_AA)
    return cover * np.float32(rng.uniform(0.6, 0.95) / 255)


def another_camera(rng: Generator, light: Floats, most_blur_px: float) -> Image:
    """Uneven light, exposure, gamma, blur or sharpening, noise, local contrast and JPEG."""
    shape = light.shape[0], light.shape[1]
    light = light * np.exp(rng.uniform(0, 0.6) ** 2 * smooth_noise(rng, (3, 3), shape))
    if rng.random() < 0.25:
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in shape)
        light *= 1 - np.float32(rng.uniform(0, 0.45)) * (y[:, None] + x)
    light = cv2.pow(np.clip(light, 0, 1.5), log_uniform(rng, 0.5, 2))
    light = light * log_uniform(rng, 0.4, 1.3) + rng.choice([0, 0, 0.2]) * rng.uniform(-0.4, 1)
    light = light.astype(np.float32)
    soft = cv2.GaussianBlur(light, (0, 0), log_uniform(rng, 0.4, most_blur_px))
    light = cv2.addWeighted(light, 1 - (mix := rng.choice([0, 0, 1, 1, -1.0])), soft, mix, 0)
    if rng.random() < 0.08:
        light = cv2.blur(light, (int(rng.choice([3, 5])), 1)[:: rng.choice([1, -1])])
    noise = grain(shape, int(rng.integers(2**31)))
    image = cv2.addWeighted(light, 255, noise, log_uniform(rng, 0.3, 9), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.08:
        image = cv2.createCLAHE(rng.uniform(1, 4), (int(rng.integers(1, 5)),) * 2).apply(image)
    if rng.random() < 0.2:
        packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))])
        image = cv2.imdecode(packed[1], cv2.IMREAD_GRAYSCALE)
    return np.asarray(image, np.uint8)
