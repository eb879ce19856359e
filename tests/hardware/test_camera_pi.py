"""The real picamera2, event loop included, on a stand-in for libcamera."""

import importlib.util
import sys
import time
from pathlib import Path
from unittest import mock

import pytest

from irisdoor.config.camera import Camera
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera_live import open_camera

pytestmark = [
    pytest.mark.skipif(
        importlib.util.find_spec("picamera2") is None,
        reason="needs `pip install --no-deps picamera2`",
    ),
    pytest.mark.filterwarnings("ignore:setDaemon"),
]

# What picamera2 imports for its previews, encoders and file formats.
UNUSED = "av jsonschema kms pidng pidng.camdefs pidng.core piexif prctl simplejpeg videodev2"
SMALL = {"sensor_mode": (1000, 600), "timeout_s": 3}


@pytest.fixture(scope="module")
def libcamera():
    path = Path(__file__).with_name("libcamera_standin.py")
    spec = importlib.util.spec_from_file_location("libcamera", path)
    module = importlib.util.module_from_spec(spec)
    with pytest.MonkeyPatch.context() as patch:
        for name in UNUSED.split():
            patch.setitem(sys.modules, name, mock.MagicMock())
        patch.setitem(sys.modules, "libcamera", module)
        spec.loader.exec_module(module)
        patch.setattr("picamera2.picamera2.DmaAllocator", module.Allocator)
        yield module
    for name in [name for name in sys.modules if name.startswith("picamera2")]:
        del sys.modules[name]


@pytest.fixture
def plug(libcamera):
    def plug_in(**options):
        libcamera.MANAGER.cameras = [libcamera.Camera(libcamera.MANAGER, **options)]
        return libcamera.MANAGER.cameras[0]

    yield plug_in
    libcamera.MANAGER.cameras = []


@pytest.fixture
def start(plug):
    opened = []

    def start_camera(**settings):
        opened.append(open_camera(Camera(**SMALL | settings)))
        return opened[-1]

    yield start_camera
    for camera in opened:
        camera.close()


def test_frames_are_luma_without_padding_and_outlive_their_buffer(plug, start):
    plug()
    camera = start()
    first, small = camera.capture(), camera.glance()
    level = first.image[0, 0]
    for _ in range(12):  # three times round the buffers, so each must have been released
        camera.capture()
    assert first.image.shape == (600, 1000)
    assert first.image.flags.c_contiguous
    assert first.image.min() == first.image.max() == level
    assert small.image.shape == (384, 640)
    assert small.image.max() < 255
    assert (first.scale, small.scale) == (1, 1000 / 640)


def test_nothing_is_left_automatic_or_enhanced(plug, start):
    sensor = plug()
    start(focus_cm=25, upside_down=True)
    settings = sensor.settings
    assert settings["NoiseReductionMode"].name == "Off"
    assert settings["AfMode"].name == "Manual"
    assert (settings["Sharpness"], settings["AwbEnable"], settings["LensPosition"]) == (0, False, 4)
    assert (settings["ExposureTime"], settings["ExposureTimeMode"]) == (10_000, 1)
    assert (settings["AnalogueGain"], settings["AnalogueGainMode"]) == (2, 1)
    assert settings["FrameDurationLimits"] == (71_429, 71_429)
    assert [
        (s.pixel_format, s.color_space.range, s.buffer_count) for s in sensor.configuration
    ] == [("YUV420", "Sycc", 4)] * 2
    assert sensor.configuration.orientation.name == "Rotate180"


def test_times_come_from_the_frames_metadata(plug, start):
    sensor = plug()
    frame = start().capture()
    assert (frame.exposure_s, frame.readout_s) == (0.00999, 0.008)
    assert min(abs(ns / 1e9 - frame.start_s - 0.00999) for ns in sensor.stamps_ns) < 1e-6


def test_a_mono_global_shutter_sensor_gets_only_its_own_controls(plug, start):
    plug(model="ov9281", without=("AwbEnable", "ColourGains", "AfMode", "LensPosition"))
    assert start().capture().readout_s == 0


@pytest.mark.parametrize("without", [(), ("ScalerCrops",)], ids=["pi5", "pi4"])
def test_a_window_is_centred_and_given_in_full_sensor_pixels(libcamera, plug, start, without):
    sensor = plug(without=without)
    frame = start(sensor_mode=(500, 300), window=(250, 150)).capture()
    crop = libcamera.Rectangle(250, 150, 500, 300)
    assert sensor.settings.get("ScalerCrops") == (None if without else [crop, crop])
    assert sensor.settings.get("ScalerCrop") == (crop if without else None)
    assert frame.image.shape == (150, 250)
    assert frame.readout_s == 0.004


def test_a_crop_that_was_not_applied_is_an_error(plug, start):
    sensor = plug()
    sensor.ignores_crop = True
    with pytest.raises(HardwareError, match="cropped to"):
        start(window=(500, 300))
    assert not sensor.held


def test_a_mode_that_the_sensor_lacks_is_not_swapped_for_another(plug, start):
    sensor = plug()
    with pytest.raises(HardwareError, match=r"no mode \[960, 540\]; the nearest is \[1000, 600\]"):
        start(sensor_mode=(960, 540))
    assert not sensor.held


def test_a_missing_camera_or_tuning_file_is_named(plug, start):
    with pytest.raises(HardwareError, match="No camera number 0"):
        start()
    plug()
    with pytest.raises(HardwareError, match="Tuning file not found"):
        start(tuning_file="imx000.json")


def test_a_stall_gives_no_stale_frame_and_the_camera_opens_again(plug, start):
    sensor = plug()
    camera = start(timeout_s=1)
    time.sleep(0.1)  # a frame is waiting in picamera2's queue
    sensor.stalled = True
    time.sleep(1.2)
    with pytest.raises(HardwareError, match="in time"):
        camera.capture()
    camera.close()
    deadline_s = time.monotonic() + 10
    while sensor.held or sys.modules["picamera2"].Picamera2._cm.cameras:
        assert time.monotonic() < deadline_s
        time.sleep(0.01)
    time.sleep(0.3)  # picamera2's listener sees that no camera is left
    plug()
    assert start().capture().image.shape == (600, 1000)


def test_a_frozen_picture_with_fresh_timestamps_is_an_error(plug, start):
    plug().frozen = True
    camera = start(timeout_s=1)
    camera.capture()
    with pytest.raises(HardwareError, match="repeats one frame"):
        camera.capture()
