import cv2
import numpy as np
import pytest

from irisdoor.errors import InputError
from irisdoor.hardware.camera_replay import ReplayCamera, is_video, read_video


def replay(levels):
    slept = []
    images = (np.full((720, 1280), level, np.uint8) for level in levels)
    return ReplayCamera(images, lambda: sum(slept), slept.append, fps=10)


def test_each_frame_takes_one_period_of_simulated_time():
    frames = list(iter(replay([1, 2, 3]).capture, None))
    assert [frame.image[0, 0] for frame in frames] == [1, 2, 3]
    assert [frame.start_s for frame in frames] == pytest.approx([0, 0.1, 0.2])


def test_a_single_image_can_be_noticed_and_then_judged():
    camera = replay([9])
    small = camera.glance()
    assert (small.image.shape, small.scale) == ((360, 640), 2)
    assert camera.capture().image.shape == (720, 1280)
    assert camera.capture() is None


def test_glances_alone_reach_the_end():
    assert len(list(iter(replay([1, 2]).glance, None))) == 2


@pytest.fixture
def video(tmp_path):
    path = tmp_path / "visit 100%.MP4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 14, (160, 120))
    for level in (50, 100, 150):
        writer.write(np.full((120, 160, 3), level, np.uint8))
    writer.release()
    return path


def test_a_video_gives_grey_frames_and_its_rate(video):
    frames, fps = read_video(video)
    frames = list(frames)
    assert is_video(video)
    assert fps == 14
    assert {frame.shape for frame in frames} == {(120, 160)}
    assert [frame.mean() for frame in frames] == pytest.approx([50, 100, 150], abs=6)


@pytest.mark.parametrize("kept", [None, 0, 300])
def test_a_missing_empty_or_truncated_video_is_named(video, kept):
    data = video.read_bytes()
    video.unlink()
    if kept is not None:
        video.write_bytes(data[:kept])
    with pytest.raises(InputError, match="visit 100%"):
        read_video(video)
