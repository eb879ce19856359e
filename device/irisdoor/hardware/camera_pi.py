"""A camera on the Pi's own connector, through picamera2."""

import time
from typing import Any

import numpy as np

from irisdoor.config.camera import Camera as Settings
from irisdoor.config.camera import glance_size
from irisdoor.errors import HardwareError
from irisdoor.hardware.camera import Frame

# A full IMX708 buffer takes 18 MB of contiguous memory, and each one delays a control by a frame.
BUFFERS = 4
GLOBAL_SHUTTER_MODELS = ("imx296", "ov7251", "ov9281", "ov9282")
# The ISP rounds a crop; more than this is a crop that it did not apply.
CROP_TOLERANCE_PX = 16


class PiCamera:
    """Fixed exposure and focus, with the ISP's sharpening and denoising off."""

    def __init__(self, settings: Settings) -> None:
        try:
            import libcamera
            import picamera2
        except (ImportError, ValueError) as error:  # ValueError: built for another NumPy
            raise HardwareError(
                f"picamera2 cannot be imported ({error}). On a Pi, run firmware_config/install.sh; "
                'for a USB camera, set kind = "usb" under [camera].'
            ) from error
        self._settings = settings
        self._mapped_array = picamera2.MappedArray
        name = settings.tuning_file
        tuning = picamera2.Picamera2.load_tuning_file(name) if name else None
        self._camera = picamera2.Picamera2(settings.number, tuning=tuning)
        try:
            self._configure(libcamera)
            self._crop, self._first_row_s, self._readout_s = self._geometry()
            self._camera.set_controls(self._controls(libcamera))
            self._camera.start()
        except Exception:
            self.close()
            raise

    def glance(self) -> Frame:
        return self._read("lores")

    def capture(self) -> Frame:
        return self._read("main")

    def close(self) -> None:
        # Stopping waits for ever behind a capture that has timed out.
        self._camera.cancel_all_and_flush()
        self._camera.close()

    def _configure(self, libcamera: Any) -> None:
        settings = self._settings
        flip = int(settings.upside_down)
        self._camera.configure(
            self._camera.create_video_configuration(
                main={"format": "YUV420", "size": settings.size},
                lores={"format": "YUV420", "size": glance_size(*settings.size)},
                raw=None,
                sensor={"output_size": settings.sensor_mode, "bit_depth": settings.bit_depth},
                transform=libcamera.Transform(hflip=flip, vflip=flip),
                colour_space=libcamera.ColorSpace.Sycc(),  # luma over the whole of 0..255
                buffer_count=BUFFERS,
                display=None,
                encode=None,
            )
        )
        # picamera2 takes the nearest mode in silence, and a binned one halves the iris.
        sensor = self._camera.camera_configuration()["sensor"]
        if sensor and tuple(sensor["output_size"]) != settings.sensor_mode:
            raise HardwareError(
                f"The camera has no mode {list(settings.sensor_mode)}; the nearest is "
                f"{list(sensor['output_size'])}. Set sensor_mode under [camera] to a size that "
                "`rpicam-hello --list-cameras` shows."
            )

    def _geometry(self) -> tuple[tuple[int, ...] | None, float, float]:
        """The window in full-sensor pixels, when its first row is read, and its readout time."""
        advertised = self._camera.camera_controls
        (width, height), (mode_width, mode_height) = self._settings.size, self._settings.sensor_mode
        # A rolling shutter reads the mode's rows within its shortest frame.
        readout_s = advertised["FrameDurationLimits"][0] / 1e6
        if self._camera.camera_properties["Model"].startswith(GLOBAL_SHUTTER_MODELS):
            readout_s = 0.0
        if self._settings.window is None:
            return None, 0.0, readout_s
        x, y, full_width, full_height = advertised["ScalerCrop"][1]
        w, h = full_width * width // mode_width, full_height * height // mode_height
        crop = (x + (full_width - w) // 2, y + (full_height - h) // 2, w, h)
        share = height / mode_height
        return crop, readout_s * (1 - share) / 2, readout_s * share

    def _controls(self, libcamera: Any) -> dict[str, Any]:
        settings, advertised = self._settings, self._camera.camera_controls
        frame_us = round(1e6 / settings.fps)
        wanted: dict[str, Any] = {
            "FrameDurationLimits": (frame_us, frame_us),
            "ExposureTime": settings.exposure_us,
            "AnalogueGain": settings.gain,
            "Sharpness": 0.0,
            "NoiseReductionMode": libcamera.controls.draft.NoiseReductionModeEnum.Off,
            "AwbEnable": False,
            "ColourGains": (1.0, 1.0),  # the colour filters are all but clear at 850 nm
            "AfMode": libcamera.controls.AfModeEnum.Manual,  # autofocus hunts in infrared
            "LensPosition": 100 / settings.focus_cm,
        }
        if self._crop and "ScalerCrops" in advertised:  # overrides the singular on a Pi 5
            wanted["ScalerCrops"] = [self._crop, self._crop]
        elif self._crop:
            wanted["ScalerCrop"] = self._crop
        return {name: value for name, value in wanted.items() if name in advertised}

    def _read(self, stream: str) -> Frame:
        timeout_s = self._settings.timeout_s
        oldest_ns = time.monotonic_ns() - int(timeout_s * 1e9)
        request = self._camera.capture_request(wait=timeout_s, flush=oldest_ns)
        try:
            metadata = request.get_metadata()
            width, height = request.config[stream]["size"]
            # The one copy: luma alone, without padding. The buffer goes straight back.
            with self._mapped_array(request, stream, write=False) as mapped:
                image = mapped.array[:height, :width].copy()
        finally:
            request.release()
        self._check_crop(metadata)
        exposure_s = metadata["ExposureTime"] / 1e6
        start_s = metadata["SensorTimestamp"] / 1e9 - exposure_s + self._first_row_s
        return Frame(image, start_s, exposure_s, self._readout_s, self._settings.size[0] / width)

    def _check_crop(self, metadata: dict[str, Any]) -> None:
        if self._crop is None:
            return
        applied = (
            metadata["ScalerCrops"][0] if "ScalerCrops" in metadata else metadata["ScalerCrop"]
        )
        if np.abs(np.subtract(applied, self._crop)).max() > CROP_TOLERANCE_PX:
            raise HardwareError(
                f"The camera cropped to {applied}, not {self._crop}. Remove window from [camera]."
            )
