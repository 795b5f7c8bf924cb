"""`params.yaml`, validated as a whole before any work starts."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError, model_validator
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ghost_encoder.acestep.lm.settings import CotSettings
from ghost_encoder.acestep.settings import GenerateSettings
from ghost_encoder.audio.settings import ClewsSettings, EmbedSettings
from ghost_encoder.checkpoints import NO_FOLDER, Checkpoint
from ghost_encoder.corpus.settings import AnonymizeSettings, FetchSettings
from ghost_encoder.demo.settings import DemoSettings, MiniatureSettings
from ghost_encoder.errors import GhostError
from ghost_encoder.report.settings import ReportSettings
from ghost_encoder.settings import Runtime, Settings
from ghost_encoder.study.intervention.settings import InterveneSettings
from ghost_encoder.study.settings import ProbeSettings

PARAMS_FILE = Path("params.yaml")


class Models(Settings):
    acestep: Checkpoint = Checkpoint()
    lm: Checkpoint = Checkpoint()
    lm_subfolder: str = "acestep-5Hz-lm-1.7B"
    clap: Checkpoint = Checkpoint()
    muq: Checkpoint = Checkpoint()
    muq_backbone: Checkpoint = Checkpoint()
    clews: Checkpoint = Checkpoint()
    text_baseline: Checkpoint = Checkpoint()


class Params(Settings):
    preset: Literal["demo", "lyrics", "paper"] = "paper"
    demo: DemoSettings = DemoSettings()
    miniatures: MiniatureSettings = MiniatureSettings()
    fetch: FetchSettings = FetchSettings()
    recordings: Path = NO_FOLDER
    anonymize: AnonymizeSettings = AnonymizeSettings()
    models: Models = Models()
    generate: GenerateSettings = GenerateSettings()
    cot: CotSettings = CotSettings()
    embed: EmbedSettings = EmbedSettings()
    clews: ClewsSettings = ClewsSettings()
    probe: ProbeSettings = ProbeSettings()
    intervene: InterveneSettings = InterveneSettings()
    report: ReportSettings = ReportSettings()
    runtime: Runtime = Runtime()

    @model_validator(mode="after")
    def _intervention_has_its_condition(self) -> Self:
        if self.intervene.enabled and self.intervene.condition not in self.generate.conditions:
            raise ValueError(
                f"intervene.condition is {self.intervene.condition}, which generate.conditions "
                "does not list. Change one of them, or set intervene.enabled to false"
            )
        return self


def load_params(path: Path = PARAMS_FILE) -> Params:
    return validate_params(read_yaml(path), path)


def read_yaml(path: Path) -> Any:
    """Read a parameter file in a form that keeps its comments when it is written again."""
    if not path.is_file():
        raise GhostError(
            f"There is no {path} here. Go to a project, or make one with `ghost init`."
        )
    try:
        return YAML().load(path)
    except YAMLError as error:
        place = getattr(error, "problem_mark", None)
        where = f", line {place.line + 1}" if place else ""
        problem = getattr(error, "problem", None) or "save it as UTF-8"
        raise GhostError(f"{path}{where} is not valid YAML: {problem}.") from error


def validate_params(content: Any, path: Path = PARAMS_FILE) -> Params:
    try:
        return Params.model_validate(content)
    except ValidationError as error:
        raise GhostError(f"{path}: {_explain(error.errors()[0])}") from error


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if not key and problem["type"] == "model_type":
        return "this should be a mapping of sections. `ghost init` writes a complete one."
    if problem["type"] != "extra_forbidden":
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if isinstance(problem["input"], dict) and problem["type"] == "value_error":
            return f"{key}: {message}." if key else f"{message}."
        return f"{key} is {problem['input']!r}: {message}."
    section: Any = Params
    for name in problem["loc"][:-1]:
        section = section.model_fields[name].annotation
    known = list(section.model_fields)
    close = get_close_matches(str(problem["loc"][-1]), known, n=1)
    remedy = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(known)}."
    return f"{key} is not a parameter. {remedy}"
