import os

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from irisdoor.errors import InputError
from irisdoor.iris.images import MAX_FILE_BYTES, list_images, read_image

PICTURE = np.add.outer(np.arange(96), np.arange(161)).astype(np.uint8)  # 0 to 255


def save(path, pixels=PICTURE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "a.Tiff", "a.pgm", "a.JPG"])
@pytest.mark.parametrize("colour", [False, True])
def test_every_format_gives_the_same_grey(tmp_path, name, colour):
    image = read_image(save(tmp_path / name, np.dstack([PICTURE] * 3) if colour else PICTURE))
    assert image.dtype == np.uint8 and image.flags.c_contiguous and image.flags.writeable
    np.testing.assert_allclose(image, PICTURE, atol=2 if name == "a.JPG" else 0)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_sixteen_bit_files_are_scaled_by_the_bits_they_use(tmp_path, name, bits):
    path = save(tmp_path / name, PICTURE.astype(np.uint16) << (bits - 8))
    np.testing.assert_array_equal(read_image(path), PICTURE)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("bits", [10, 16])
def test_sixteen_bit_colour_keeps_its_low_bits(tmp_path, name, bits):
    cv2.imwrite(str(tmp_path / name), np.dstack([PICTURE.astype(np.uint16) << (bits - 8)] * 3))
    np.testing.assert_allclose(read_image(tmp_path / name), PICTURE, atol=1)


@pytest.mark.parametrize("pixels", [(PICTURE / 255).astype("f4"), PICTURE.astype(">u2") * 257])
def test_float_and_big_endian_tiffs(tmp_path, pixels):
    np.testing.assert_array_equal(read_image(save(tmp_path / "a.tif", pixels)), PICTURE)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation_is_undone(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    path = save(tmp_path / name, np.rot90(PICTURE), exif=exif)
    np.testing.assert_allclose(read_image(path), PICTURE, atol=2)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tif", "a.pgm"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.5, 0.9])
def test_an_empty_or_truncated_file_is_named(tmp_path, name, kept):
    path = save(tmp_path / name, np.random.default_rng(0).integers(0, 256, (99, 99), np.uint8))
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(InputError, match=f"{name}.*{'truncated' if kept else 'empty'}"):
        read_image(path)


@pytest.mark.parametrize("side", [9_000, 12_000, 60_000])
def test_too_many_pixels_are_refused_before_decoding(tmp_path, side):
    (tmp_path / "big.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(InputError, match=r"big.pgm.*64 megapixels"):
        read_image(tmp_path / "big.pgm")


def test_too_many_bytes_are_refused(tmp_path):
    os.truncate(save(tmp_path / "big.png"), MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"big.png.*256 MB"):
        read_image(tmp_path / "big.png")


@pytest.mark.parametrize("read", [read_image, lambda path: list_images([path])])
def test_a_missing_file_is_named(tmp_path, read):
    with pytest.raises(InputError, match=r"gone.png: No such file"):
        read(tmp_path / "gone.png")


def test_folders_are_walked_in_natural_order_without_litter(tmp_path):
    wanted = [save(tmp_path / name) for name in ["f2.PNG", "F10.png", "L/1.bmp", "R/deep/1.jpg"]]
    for name in ["Thumbs.db", ".DS_Store", "._f2.PNG", "notes.txt", "L/._1.bmp"]:
        (tmp_path / name).write_text("litter")
    save(tmp_path / "__MACOSX" / "1.png")
    (tmp_path / "L" / "loop").symlink_to(tmp_path)
    assert list_images([tmp_path]) == wanted


def test_litter_from_a_shell_glob_is_passed_over(tmp_path):
    (tmp_path / "Thumbs.db").write_text("litter")
    wanted = [save(tmp_path / "b.png"), save(tmp_path / "a.png")]
    assert list_images([tmp_path / "Thumbs.db", *wanted]) == wanted


def test_a_folder_without_images_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no JPEG"):
        list_images([tmp_path])
