"""An evaluation as one HTML page that needs no other file, and DET curves as one picture."""

import base64
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from irisdoor.errors import InputError
from irisdoor.research import plots, summary
from irisdoor.research.datasets import Sample
from irisdoor.research.evaluation import Evaluation, Pair, Run
from irisdoor.research.metrics import Pairs

_THUMBNAIL_PX = (200, 200)
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2128; background: #fff;
       max-width: 74rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #d0d7de; margin-top: 2rem }
.grid { display: grid; gap: 1.5rem 3rem; align-items: start;
        grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)) }
.grid > img { width: 100% }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
caption { font-weight: 600; text-align: left; padding-bottom: .3rem }
th { color: #57606a; font-weight: 400 }
th, td { border-bottom: 1px solid #eaeef2; padding: .2rem .6rem .2rem 0; text-align: left }
td img { display: block; max-width: 100% }
"""


def write_report(path: Path, run: Run, result: Evaluation, *, pictures: bool = False) -> None:
    """With `pictures` the page holds people's eyes, so only its owner may read it."""
    figures = {
        "DET curve": plots.det({run.method: result.pairs}),
        "ROC curve": plots.roc(result.pairs),
        "CMC curve": plots.cmc(result.cmc),
        "Score histograms": plots.histograms(result.pairs),
    }
    tables = (
        _table(title, ("", "Value", "95% confidence", "Count"), [map(escape, row) for row in rows])
        for title, rows in summary.sections(result.figures)
    )
    worst = (
        _pair_table("Same eye, farthest apart", result.worst_genuine, run.folder, pictures),
        _pair_table("Different eyes, nearest", result.worst_impostor, run.folder, pictures),
    )
    failures = "".join(f"<li>{_name(sample, run.folder)}</li>" for sample in result.failures)
    title = escape(f"{run.method} on {run.folder.resolve().name}")
    scored = "all pairs of images" if result.figures.all_pairs else "test images and enrolled eyes"
    page = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>irisdoor: {title}</title><style>{_STYLE}</style></head><body>
<h1>{title}</h1>
<p>{escape(summary.overview(result.figures))}.<br>Run with {escape(str(run))}.</p>
<h2>Figures</h2><div class="grid">{"".join(tables)}</div>
<h2>Curves</h2><p>DET, ROC and scores are over {scored}.</p>
<div class="grid">{"".join(_curve(name, figure) for name, figure in figures.items())}</div>
<h2>Worst pairs</h2><div class="grid">{"".join(worst)}</div>
<h2>Images that failed to encode</h2>{f"<ul>{failures}</ul>" if failures else "<p>None.</p>"}
</body></html>
"""
    save(path, page.encode(errors="replace"), private=pictures)


def write_det(path: Path, curves: Mapping[Path, Pairs]) -> None:
    """One PNG with a curve for each folder."""
    named = {folder.resolve().name: pairs for folder, pairs in curves.items()}
    if len(named) < len(curves):
        named = {str(folder): pairs for folder, pairs in curves.items()}
    save(path, _render(plots.det(named), "png"))


def save(path: Path, data: bytes, *, private: bool = False) -> None:
    try:
        with path.open("wb") as file:
            if private:
                os.fchmod(file.fileno(), 0o600)
            file.write(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _render(figure: Figure, kind: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=kind, dpi=140)
    return stream.getvalue()


def _image(kind: str, data: bytes, alt: str) -> str:
    return f'<img alt="{alt}" src="data:image/{kind};base64,{base64.b64encode(data).decode()}">'


def _curve(name: str, figure: Figure) -> str:
    return _image("png", _render(figure, "png"), name)


def _table(caption: str, header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{name}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table>"


def _name(sample: Sample, folder: Path) -> str:
    side = f" ({sample.eye})" if sample.in_face else ""
    return escape(f"{sample.path.relative_to(folder)}{side}")


def _thumbnail(sample: Sample) -> str:
    picture, stream = Image.fromarray(sample.read()), io.BytesIO()
    picture.thumbnail(_THUMBNAIL_PX)
    picture.save(stream, "JPEG")
    return _image("jpeg", stream.getvalue(), "")


def _pair_table(caption: str, pairs: Sequence[Pair], folder: Path, pictures: bool) -> str:
    def cell(side: Sample | str) -> str:
        if isinstance(side, str):
            return f"enrolled eye {escape(side)}"
        return (_thumbnail(side) if pictures else "") + _name(side, folder)

    rows = [(cell(pair.probe), cell(pair.other), f"{pair.distance:.4g}") for pair in pairs]
    return _table(caption, ("Image", "Against", "Distance"), rows)
