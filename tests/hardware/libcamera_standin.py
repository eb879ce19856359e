"""Enough of libcamera, and of one sensor, for the real picamera2 to run its event loop.

Rows are padded as on a Pi 5, and the padding and chroma are white, so a wrong stride shows.
"""

import enum
import os
import queue
import sys
import threading
import time
from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

_libcamera = sys.modules[__name__]
MODES = [(1000, 600), (500, 300)]
SHORTEST_FRAME_US = 8000

StreamRole = enum.Enum("StreamRole", "StillCapture Raw VideoRecording Viewfinder")
ControlType = enum.Enum("ControlType", "Other Rectangle Size")
Orientation = enum.Enum(
    "Orientation", [f"Rotate{d}{m}" for d in (0, 90, 180, 270) for m in ("", "Mirror")]
)
Status = enum.Enum("Status", "Valid Adjusted Invalid Complete Success")
CameraConfiguration = FrameMetadata = SimpleNamespace(Status=Status)
Id = namedtuple("Id", "name type", defaults=[ControlType.Other])
Info = namedtuple("Info", "min max default", defaults=[0, 0, 0])
PixelFormat = str
SensorConfiguration = SimpleNamespace


@dataclass
class Size:
    width: int
    height: int


@dataclass
class Rectangle:
    x: int
    y: int
    width: int
    height: int


class Transform:
    def __init__(self, other=None, *, hflip=0, vflip=0, transpose=0):
        vars(self).update(vars(other) if other else {})
        if other is None:
            self.hflip, self.vflip, self.transpose = hflip, vflip, transpose

    def __str__(self):
        return str(vars(self))


class ColorSpace:
    YcbcrEncoding = Range = SimpleNamespace(Null=0, Full=0)

    def __init__(self, name):
        self.primaries = self.transferFunction = self.ycbcrEncoding = self.range = name

    def __str__(self):
        return self.range


for _name in ("Sycc", "Smpte170m", "Rec709", "Raw"):
    setattr(ColorSpace, _name, staticmethod(lambda name=_name: ColorSpace(name)))


class _Controls:
    AfModeEnum = enum.Enum("AfModeEnum", "Manual Auto Continuous")
    draft = SimpleNamespace(
        NoiseReductionModeEnum=enum.Enum("NoiseReductionModeEnum", "Off Fast HighQuality Minimal")
    )

    def __getattr__(self, name):
        return Id(name, ControlType.Rectangle if "ScalerCrop" in name else ControlType.Other)


controls = _Controls()


class Buffer:
    def __init__(self, size):
        self.memory = np.full(size, 255, np.uint8)
        self.metadata = SimpleNamespace(status=Status.Success)


class Allocator:
    """Takes the place of picamera2's DMA heap."""

    def __init__(self):
        self._buffers = {}

    class sync:
        def __init__(self, allocator, buffer, write):
            self._buffer = buffer

        def __enter__(self):
            return self._buffer.memory

        def __exit__(self, *_):
            pass

    def allocate(self, configuration, use_case):
        for c in configuration:
            self._buffers[c.stream] = [Buffer(c.frame_size) for _ in range(c.buffer_count)]

    def buffers(self, stream):
        return self._buffers[stream]

    def acquire(self, buffers):
        pass

    release = acquire


class Stream:
    def __init__(self):
        self.stream = self
        self.formats = SimpleNamespace(
            pixel_formats=["SRGGB10_CSI2P"], sizes=lambda _: [Size(*mode) for mode in MODES]
        )


class Configuration(list):
    at = list.__getitem__

    def validate(self):
        for stream in self:
            stream.stride = -(-stream.size.width // 128) * 128
            stream.frame_size = stream.stride * stream.size.height * 3 // 2
        return Status.Valid


class Request:
    Status = Status
    status = Status.Complete

    def __init__(self, cookie):
        self.cookie, self.buffers = cookie, {}
        self.add_buffer = self.buffers.__setitem__

    def reuse(self):
        pass


class Camera:
    id = "/base/soc/i2c0mux/sensor"
    create_request = Request

    def __init__(self, manager, model="imx708_noir", without=()):
        full = Rectangle(0, 0, *MODES[0])
        plain = "ExposureTime AnalogueGain Sharpness NoiseReductionMode AwbEnable ColourGains"
        advertised = dict.fromkeys([*plain.split(), "AfMode", "LensPosition"], Info())
        advertised["FrameDurationLimits"] = Info(SHORTEST_FRAME_US)
        advertised["ScalerCrop"] = advertised["ScalerCrops"] = Info(full, full, full)
        self.controls = {getattr(controls, k): v for k, v in advertised.items() if k not in without}
        self.properties = {Id("Model"): model, Id("ColorFilterArrangement"): 0}
        self.stalled = self.frozen = self.ignores_crop = self.held = False
        self.stamps_ns = []
        self._manager, self._queued = manager, queue.SimpleQueue()
        self.queue_request = self._queued.put

    def acquire(self):
        self.held = True

    def release(self):
        self.held = False

    def generate_configuration(self, roles):
        return Configuration(Stream() for _ in roles)

    def configure(self, configuration):
        self.configuration = configuration

    def start(self, settings):
        self.settings = {key.name: value for key, value in settings.items()}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._stream, daemon=True)
        self._thread.start()

    def stop(self):
        self._stop.set()
        self._thread.join()

    def _stream(self):
        while not self._stop.wait(0.01):
            if not self.stalled and not self._queued.empty():
                self._manager.complete(self._expose(self._queued.get()))

    def _expose(self, request):
        self.stamps_ns.append(time.monotonic_ns())
        level = 100 if self.frozen else 50 + len(self.stamps_ns) % 150
        for stream, buffer in request.buffers.items():
            rows = buffer.memory.reshape(-1, stream.stride)
            rows[: stream.size.height, : stream.size.width] = level
        crop = self.settings.get("ScalerCrops", [self.settings.get("ScalerCrop")])[0]
        request.metadata = {
            Id("SensorTimestamp"): self.stamps_ns[-1],
            Id("ExposureTime"): self.settings["ExposureTime"] - 10,  # sensors round it
            Id("ScalerCrop"): Rectangle(0, 0, *MODES[0]) if self.ignores_crop else crop,
        }
        return request


class CameraManager:
    def __init__(self):
        self.cameras, self._ready = [], queue.SimpleQueue()
        self.event_fd = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_SEMAPHORE)

    @staticmethod
    def singleton():
        return MANAGER

    def complete(self, request):
        self._ready.put(request)
        os.eventfd_write(self.event_fd, 1)

    def get_ready_requests(self):
        ready = []
        while True:
            try:
                os.eventfd_read(self.event_fd)
            except BlockingIOError:
                return ready
            ready.append(self._ready.get())


MANAGER = CameraManager()
