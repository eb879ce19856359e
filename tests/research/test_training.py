import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from irisdoor.cli import main
from irisdoor.errors import InputError
from irisdoor.iris import network
from irisdoor.iris.geometry import Circle
from irisdoor.iris.views import CROP_PX, LOCATOR_STRIDE, MAP_PX
from irisdoor.research.training import corpus, crops, labels, rendered, scenes
from irisdoor.research.training.split import held_out
from irisdoor.simulate.eyes import Pose, random_pose, render_eye


@pytest.fixture
def folders(tmp_path):
    rng = np.random.default_rng(0)
    for subject in range(6):
        for shot in range(2):
            eye = render_eye(subject, random_pose(rng))
            for kind, picture in (("eyes", eye.image), ("masks", eye.mask * np.uint8(255))):
                path = tmp_path / kind / f"{subject:03}" / "L" / f"{shot}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(path), picture)
    return tmp_path / "eyes", tmp_path / "masks"


def test_the_shipped_weights_are_under_a_megabyte():
    assert 0 < sum(path.stat().st_size for path in network.WEIGHTS.iterdir()) < 1_000_000


def test_contours_are_recovered_from_a_mask_with_a_low_lid():
    eye = render_eye(3, Pose(openness=0.75))
    example = labels.from_mask(eye.image, eye.mask * np.uint8(255))
    for found, true in ((example.pupil, eye.pupil), (example.limbus, eye.limbus)):
        assert Circle.of(found) == pytest.approx(Circle.of(true), abs=3)
    assert labels.from_mask(eye.image, np.zeros_like(eye.image)) is None


def test_held_out_subjects_are_never_trained_on(folders):
    expected = 2 * sum(not held_out(f"{subject:03}") for subject in range(6))
    assert 0 < expected < 12
    assert len(list(corpus.masked(*folders))) == expected
    assert len(list(corpus.model_labelled(folders[0]))) == expected


def test_masks_of_other_names_are_an_error(folders):
    with pytest.raises(InputError, match="no usable mask"):
        list(corpus.masked(folders[0], folders[1] / "000"))


def test_the_shipped_networks_agree_with_the_lessons():
    """A label that slips against its picture in some augmentation shows here."""
    rng = np.random.default_rng(0)
    example = rendered.rendered_eye(0)
    overlaps, hits = [], []
    for _ in range(40):
        view, maps = crops.lesson(rng, example)
        assert (view.shape, maps.shape) == ((1, CROP_PX, CROP_PX), (3, MAP_PX, MAP_PX))
        answer, truth = network.infer("segmenter", view[0])[..., 2] > 0, maps[2] > 0.5
        overlaps.append((answer == truth).mean())
        picture = example.image, [Circle.of(example.limbus)]
        view, cells = scenes.lesson(
            rng, (8 * LOCATOR_STRIDE, 10 * LOCATOR_STRIDE), lambda p=picture: p
        )
        if cells[0].any():
            hits.append(cells[0].flat[network.infer("locator", view[0])[..., 0].argmax()])
    assert np.median(overlaps) > 0.95 and np.mean(hits) > 0.75


def test_training_writes_networks_that_the_door_can_run(folders, tmp_path):
    pytest.importorskip("torch", reason="the train extra is not installed")
    eyes, masks = map(str, folders)
    command = ["train", str(tmp_path / "out"), "--masked", eyes, masks, "--minutes", "0.05"]
    assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0
    for name, channels in (("locator", 4), ("segmenter", 3)):
        interpreter = network.Interpreter(model_path=str(tmp_path / "out" / f"{name}.tflite"))
        interpreter.allocate_tensors()
        assert interpreter.get_output_details()[0]["shape"][-1] == channels
