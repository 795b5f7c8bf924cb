"""Checks that the files of each model which this run needs are at hand."""

from collections.abc import Iterator

from ghost_encoder.acestep import layout
from ghost_encoder.audio.settings import HOW_TO_GET_CLEWS
from ghost_encoder.checkpoints import Checkpoint
from ghost_encoder.doctor.finding import Finding
from ghost_encoder.doctor.inputs import Workload, is_built_by_the_run
from ghost_encoder.errors import GhostError
from ghost_encoder.params import Params


def check_models(params: Params, workload: Workload, *, download: bool) -> Iterator[Finding]:
    for role, patterns in needed_files(params, workload).items():
        checkpoint: Checkpoint = getattr(params.models, role)
        try:
            root = checkpoint.locate(*patterns, download=download)
        except GhostError as error:
            if is_built_by_the_run(checkpoint.folder, params):
                yield Finding("note", role, "`dvc repro` will build this miniature.")
            elif checkpoint.hub and not download:
                text = f"{checkpoint.hub} is not here yet. `ghost doctor --download` fetches it."
                yield Finding("note", role, text)
            else:
                remedy = f"No checkpoint. {HOW_TO_GET_CLEWS}" if role == "clews" else str(error)
                yield Finding("problem", role, remedy)
        else:
            yield Finding("ok", role, f"Found in {root}.")


def needed_files(params: Params, workload: Workload) -> dict[str, tuple[str, ...]]:
    """Glob patterns by the model's key under `models`."""
    from ghost_encoder.audio import clap, clews, mulan
    from ghost_encoder.study.generating.text_features import PRETRAINED_FILES

    conditions = params.generate.conditions
    needed = {"acestep": layout.GENERATOR_FILES if conditions else layout.ENCODER_FILES}
    if "cot" in conditions:
        needed["lm"] = layout.transformers_files(params.models.lm_subfolder)
    if conditions or workload.has_recordings:
        needed |= {"clap": clap.FILES, "muq": mulan.FILES, "muq_backbone": mulan.BACKBONE_FILES}
    if conditions and workload.has_recordings:
        needed["clews"] = clews.FILES
    if params.models.text_baseline.is_named:
        needed["text_baseline"] = PRETRAINED_FILES
    return needed
