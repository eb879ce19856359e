"""`irisdoor evaluate`: how well a method recognises the eyes in a folder."""

import os
from pathlib import Path

import click

from irisdoor.cli.common import emit, json_option, say

METHODS = ("door", "block-lbp", "stable-lbp", "riesz", "dwt-pca-svm", "otsu-fcm")


def _writable(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Fail before the long run, not after it."""
    if path and not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise click.BadParameter(f"{path.parent} is not a folder that you can write to.")
    return path


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write it as NAME=VALUE.")
    pairs = (each.partition("=") for each in given)
    return {name.strip().lower(): value.strip().lower() for name, _, value in pairs}


_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_jobs_option = click.option("--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]")


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=_FOLDER)
@click.option(
    "--method", type=click.Choice(METHODS, case_sensitive=False), default="door", show_default=True
)
@click.option(
    "--segmentation",
    type=click.Choice(["door", "paper"], case_sensitive=False),
    default="door",
    show_default=True,
    help="Find the iris as the door does, or as the method's paper does.",
)
@click.option(
    "--set",
    "options",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_pairs,
    help="An option of a paper's method; may be repeated.",
)
@click.option(
    "--train-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.6,
    show_default=True,
    help="The share of each eye's images to learn from.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Picks the splits.")
@click.option(
    "--held-out", is_flag=True, help="Only subjects that the segmentation model's training skips."
)
@click.option("--report", type=_OUTPUT, callback=_writable, help="Write one HTML page.")
@click.option("--pictures", is_flag=True, help="Show the worst pairs' eyes in the report.")
@click.option("--det", type=_OUTPUT, callback=_writable, help="Draw every DIR's DET in one PNG.")
@click.option("--no-cache", is_flag=True, help="Keep no segmentation in ~/.cache/irisdoor.")
@_jobs_option
@json_option
def evaluate(
    folders: tuple[Path, ...],
    method: str,
    segmentation: str,
    options: dict[str, str],
    train_share: float,
    seed: int,
    held_out: bool,
    report: Path | None,
    pictures: bool,
    det: Path | None,
    no_cache: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Measure a method's error rates on folders of eye images.

    Each DIR is measured alone. It holds SUBJECT/EYE/image, or a CASIA, IITD or MMU set as
    published. The gallery is not touched.

    \b
    Examples:
      irisdoor evaluate ~/eyes --report report.html
      irisdoor evaluate ~/eyes --method block-lbp --set grid=3x5 --set radius=2
      irisdoor evaluate ~/eyes --method riesz --segmentation paper --json
    """
    from irisdoor.research import evaluation, methods, summary
    from irisdoor.research.cache import default_folder
    from irisdoor.research.extraction import Settings

    if report and len(folders) > 1:
        raise click.UsageError("--report takes one DIR.")
    if pictures and not report:
        raise click.UsageError("--pictures needs --report.")
    if report or det:
        methods.require_extra("Drawing curves")
    chosen, segmenter = methods.choose(method, options, own_segmentation=segmentation == "paper")
    settings = Settings(seed, train_share, jobs, None if no_cache else default_folder())
    sets = {folder: evaluation.load_samples(folder, held_out_only=held_out) for folder in folders}
    curves = {}
    for folder, samples in sets.items():
        run = evaluation.Run(folder, method, chosen, segmentation, held_out, seed, train_share)
        result = evaluation.evaluate(samples, chosen, settings, segmenter)
        for problem in result.unreadable:
            say(f"Counted as a failure: {problem}", err=True)
        emit(run.record() | result.record(), f"{folder}: {run}", as_json=as_json)
        for line in () if as_json else (*summary.as_lines(result.figures), ""):
            say(line)
        if report:
            from irisdoor.research.report import write_report

            write_report(report, run, result, pictures=pictures)
        curves[folder] = result.pairs
    if det:
        from irisdoor.research.report import write_det

        write_det(det, curves)


@click.command("compare-methods")
@click.argument("data", metavar="DIR", type=_FOLDER)
@click.argument("page", metavar="FILE", type=_OUTPUT, callback=_writable)
@_jobs_option
def compare_methods(data: Path, page: Path, jobs: int | None) -> None:
    """Set five papers' figures beside ours, in a Markdown page.

    DIR holds the folders casia-interval, casia-v1, iitd and mmu1.

    \b
    Example:
      irisdoor compare-methods ~/eyes docs/methods.md
    """
    from irisdoor.research.extraction import Settings
    from irisdoor.research.methods import require_extra

    require_extra("The comparison")
    from irisdoor.research.comparison import write_page

    write_page(data, page, Settings(jobs=jobs))
    say(f"Wrote {page}")
