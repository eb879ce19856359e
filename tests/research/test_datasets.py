from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from irisdoor.errors import InputError
from irisdoor.research import datasets
from irisdoor.research.datasets import Sample


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    ("name", "identity"),
    [
        ("ada/L/one.png", "ada/L"),
        ("ada/Right/one.PNG", "ada/R"),
        ("ada/os/one.png", "ada/os"),
        ("007/2/3.png", "007/2"),
        ("007/2/007_2_3.bmp", "007/L"),
        ("CASIA-Iris-Interval/007/R/S1007R01.jpg", "007/R"),
        ("07/2L/S3072L01.jpg", "07/2/L"),
        ("007/S6007S00.jpg", "007/L"),
        ("device1/0007/0007_019.bmp", "0007/L"),
        ("007/06_R.bmp", "007/R"),
        ("IITD Database/007/06_R.bmp", "007/R"),
        ("MMU Iris Database/7/left/christinel1.bmp", "7/L"),
        ("070205.bmp", "07/2"),
        ("1000101.bmp", "100/1"),
    ],
)
def test_each_publishers_layout_names_the_eye(tmp_path, name, identity):
    [sample] = datasets.load(lay_out(tmp_path, name, "Thumbs.db", "Readme.txt"))
    assert (sample.identity, sample.path) == (identity, tmp_path / name)


def test_a_casia_distance_face_is_two_samples(tmp_path):
    lay_out(tmp_path, "007/S4007D00.png")
    Image.fromarray(np.uint8([[1, 1, 2, 2]])).save(tmp_path / "007/S4007D00.png")
    halves = {sample.eye: sample.read().tolist() for sample in datasets.load(tmp_path)}
    assert halves == {"R": [[1, 1]], "L": [[2, 2]]}


def test_an_image_of_an_unnamed_eye_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"01\.bmp: cannot tell whose eye"):
        datasets.load(lay_out(tmp_path, "007/01.bmp"))


def test_two_sets_are_not_pooled(tmp_path):
    with pytest.raises(InputError, match="several data sets"):
        datasets.load(lay_out(tmp_path, "lamp/001/L/a.jpg", "interval/001/L/a.jpg"))


def test_splits_are_seeded_and_leave_each_eye_something_to_test():
    samples = [Sample(str(size), "L", Path(str(n))) for size in (1, 2, 7, 20) for n in range(size)]
    training = datasets.training_images(samples, 0.6, seed=0)
    assert np.bincount(datasets.identities(samples), training).tolist() == [1, 1, 12, 4]
    assert (training == datasets.training_images(samples, 0.6, seed=0)).all()
    assert (training != datasets.training_images(samples, 0.6, seed=1)).any()
    assert (~datasets.training_images(samples, 0.99, seed=0)).sum() == 3
