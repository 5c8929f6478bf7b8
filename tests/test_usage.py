from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--set density.polcy=mcmc", "no setting 'density.polcy'; the nearest is 'density.policy'"),
        ("--preset qualty", "the nearest is 'quality'"),
        ("--steps 0", "--steps: steps must be a whole number from 1"),
        ("--stesp 5", "no option '--stesp'; the nearest is '--steps'"),
        ("--max=5", "no option '--max'; the nearest is '--max-"),
        ("-q", "train has no option '-q'; see splat train --help"),
        ("--verbose", "train has no option '--verbose'; see splat train --help"),
        ("extra", "unexpected argument 'extra'"),
        ("--steps 3 --steps 4", "--steps is given more than once"),
        ("--seed", "--seed needs a value"),
        ("--eval=false", "--eval takes no value"),
        ("--max-splats 250.000", "must be a whole number"),
        ("--steps 5 --seconds 1", "seconds cannot be combined with steps"),
        ("--set steps", "KEY=VALUE"),
        ("--max-memory 2", "a size such as"),
        ("--config absent.toml", "absent.toml"),
        ("--set density.growth=0.1", "density.growth would have no effect"),
        ("--device cpu --set backend.scan=host", "cpu engine does not offer backend.scan"),
        (
            "--device cuda --set backend.submission=graph --set backend.scan=host",
            "backend.submission = graph cannot be combined with backend.scan = host",
        ),
        ("--resume", "needs the run's -o"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_read(splat, tmp_path, options, said):
    assert said in splat.error("train", "absent", *options.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_fault_in_a_config_file_gives_its_line(splat, tmp_path):
    config = tmp_path / "a.toml"
    config.write_text("steps = 5\n\n[rates]\nmaens = 0.1\n")
    message = splat.error("train", "absent", "--config", config)
    assert f"{config}:4: there is no setting 'rates.maens'; the nearest is 'rates.means'" in message


@pytest.mark.parametrize(
    ("data", "setting"),
    [("sample", "densify=2"), ("colmap", "count=9"), ("colmap", "carve=false")],
)
@pytest.mark.parametrize("command", [["train"], ["gate", "--against", "loss.l2=0"]])
def test_a_setting_that_the_dataset_makes_idle_is_refused(
    splat, request, tmp_path, command, data, setting
):
    words = [*command, request.getfixturevalue(data), "--steps", 1, "--set", f"seeding.{setting}"]
    assert "would have no effect: the dataset has" in splat.error(*words, cwd=tmp_path)


def test_a_full_config_cannot_strip_a_policy_of_its_defaults(splat, sample, run, tmp_path):
    words = ["--config", run / "config.toml", "--set", "density.policy=mcmc"]
    assert "without its defaults" in splat.error("train", sample, *words, cwd=tmp_path)


def test_help_and_version(splat):
    assert "train" in splat("--help").stdout
    assert "--max-splats" in splat("train", "--help").stdout
    assert "--max-splats" not in splat("eval", "--help").stdout
    assert splat("--version").stdout.startswith("splat ")
    assert "Usage" in splat(status=2).stderr
    assert "the nearest is 'train'" in splat.error("trian")
    assert "no command 'help'; see splat --help" in splat.error("help")
    assert "'--json'; give the command first" in splat.error("--json", "info")
    assert "DATA" in splat.error("train")


def test_the_manual_lists_the_settings_as_they_are(splat):
    page = (Path(__file__).parent.parent / "docs" / "settings.md").read_text()
    tables = splat("train", "--help-settings").stdout.strip()
    assert page[page.index("## The run") :].strip() == tables, (
        "replace the tables in docs/settings.md with the output of `splat train --help-settings`"
    )
