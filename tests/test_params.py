from pathlib import Path

import pytest

from ghost_encoder.errors import GhostError
from ghost_encoder.params import Params, load_params, read_yaml, validate_params
from ghost_encoder.presets import preset, switch_preset, write_params

ROOT = Path(__file__).parent.parent


def keys(content):
    return {
        name: set(value) if isinstance(value, dict) else None for name, value in content.items()
    }


@pytest.mark.parametrize("name", ["demo", "lyrics", "paper"])
def test_each_preset_is_valid_and_spells_out_every_parameter(name):
    assert validate_params(preset(name)).preset == name
    assert keys(preset(name)) == keys(Params().model_dump())


def test_the_manual_explains_every_parameter():
    manual = (ROOT / "docs" / "parameters.md").read_text()
    names = [
        f"{section}.{key}" for section, own in keys(preset("demo")).items() for key in own or ()
    ]
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("probe: {fold: 10}", r"probe.fold is not a parameter. Did you mean folds\?"),
        ("prob: {}", r"prob is not a parameter. Did you mean probe\?"),
        ("models: {clap: {xyz: 1}}", "models.clap.xyz is not a parameter. Use one of hub, folder"),
        ("probe: {folds: 1}", "probe.folds is 1: it should be greater than or equal to 2"),
        ("generate: {conditions: [cto]}", "is 'cto': it should be 'nocot' or 'cot'"),
        ("models: {clap: {hub: laion/clap}}", "owner/name@commit"),
        (f"models: {{clap: {{hub: a/b@{'0' * 40}, folder: x}}}}", "names two models"),
        ("probe:\n  folds: 5\n  folds: 6", "line 3 is not valid YAML"),
        ("{intervene: {enabled: true}, generate: {conditions: []}}", "does not list"),
        ("runtime: {executor: ray, device: 'cuda:1'}", "runtime: Ray uses every GPU"),
        ("", "mapping of sections"),
    ],
)
def test_a_bad_parameter_gets_one_clear_line(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(GhostError, match=message) as error:
        load_params(tmp_path / "params.yaml")
    assert "\n" not in str(error.value)


def test_switching_presets_keeps_edits_and_comments(tmp_path):
    file = tmp_path / "params.yaml"
    write_params(file, preset("demo"))
    edited = file.read_text().replace("folds: 5", "folds: 7  # mine")
    edited = edited.replace("folder: data/miniatures/clap", "folder: /my/clap")
    file.write_text(edited)

    assert switch_preset(file, "paper") == ["models.clap", "probe.folds"]
    expected = preset("paper")
    expected["probe"]["folds"], expected["models"]["clap"] = 7, {"hub": None, "folder": "/my/clap"}
    assert read_yaml(file) == expected
    assert "# mine" in file.read_text()

    switch_preset(file, "demo")
    assert file.read_text().split() == edited.split()
