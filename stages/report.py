"""Write the page and the paper's figures and tables. Reads no lyrics, audio or model."""

from pathlib import Path

from ghost_encoder import layout
from ghost_encoder.params import Params
from ghost_encoder.report.provenance import describe_commit
from ghost_encoder.report.run import Run
from ghost_encoder.report.writing import write_page, write_paper
from ghost_encoder.stage import run_stage


def main(params: Params) -> None:
    run, page = Run.read(Path(), params), layout.PLOTS / "report.html"
    write_page(page, run, describe_commit(Path()))
    write_paper(layout.PLOTS / "paper", run)
    print(f"The report is {page}.")


if __name__ == "__main__":
    run_stage(main)
