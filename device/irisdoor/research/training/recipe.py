"""From folders of eyes to the two TFLite files."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from irisdoor.errors import InputError
from irisdoor.research.training import corpus, rendered
from irisdoor.research.training.export import to_tflite
from irisdoor.research.training.fit import fit
from irisdoor.research.training.networks import Locator, Segmenter

_RENDERED_A_MINUTE = 100
_MOST_RENDERED = 6000


def train(
    masked: Sequence[tuple[Path, Path]], unmasked: Sequence[Path], minutes: float, out: Path
) -> list[Path]:
    """Train both networks from nothing, and return the files written."""
    out.mkdir(parents=True, exist_ok=True)
    streams = {eyes: corpus.masked(eyes, masks) for eyes, masks in masked}
    streams |= {eyes: corpus.model_labelled(eyes) for eyes in unmasked}
    sources = []
    for eyes, stream in streams.items():
        sources.append(list(tqdm(stream, desc=f"Labelling {eyes.name!r}", unit=" eyes")))
        if not sources[-1]:
            raise InputError(f"{eyes} holds no eye that could be labelled for training.")
    count = min(_MOST_RENDERED, 8 + round(_RENDERED_A_MINUTE * minutes))
    sources.append([rendered.rendered_eye(seed) for seed in tqdm(range(count), desc="Rendering")])
    faces = [rendered.rendered_face(seed) for seed in range(count // 4)]

    torch.manual_seed(0)
    networks = torch.nn.ModuleDict({"locator": Locator(), "segmenter": Segmenter()})
    fit(networks, sources, faces, minutes)
    files = {out / f"{name}.tflite": to_tflite(network) for name, network in networks.items()}
    for path, weights in files.items():
        path.write_bytes(weights)
    return list(files)
