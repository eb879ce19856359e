"""The page that sets each paper's figures beside ours."""

from importlib.resources import files
from pathlib import Path
from string import Template

from irisdoor.research.comparison import block_lbp, claims, overview
from irisdoor.research.comparison.trials import SETS, Trials
from irisdoor.research.evaluation import load_samples
from irisdoor.research.extraction import Settings
from irisdoor.research.report import save


def write_page(data: Path, page: Path, settings: Settings) -> None:
    trials = Trials(
        {name: load_samples(data / name) for name in SETS},
        {name: load_samples(data / name, held_out_only=True) for name in SETS},
        settings,
    )
    parts = {
        **overview.tables(trials),
        **block_lbp.tables(trials),
        **claims.stable_lbp(trials),
        **claims.riesz(trials),
        **claims.dwt_pca_svm(trials),
        **claims.otsu_fcm(trials),
    }
    text = files(__name__).joinpath("page.md").read_text(encoding="utf-8")
    save(page, Template(text).substitute(parts).encode())
