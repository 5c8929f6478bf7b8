"""`splat bench` and `splat gate` on the CPU. No test depends on how fast anything is."""

import math
import re
import statistics
import tomllib

import pytest

CPU = ["--device", "cpu"]
SMALL = [*CPU, "--downscale", 10]
SHORT = [*SMALL, "--steps", 60, "--max-splats", 200]
GRADIENTS = ["means", "log_scales", "rotations", "opacity_logits", "sh"]


def test_bench_reports_a_step(splat, run, sample, tmp_path):
    result = splat.json("bench", run, sample, *SMALL, "--findings", tmp_path)
    assert len(result["repeats"]) == 3
    assert result["ms_per_step"] == pytest.approx(statistics.mean(result["repeats"]))
    assert result["median_ms_per_step"] == statistics.median(result["repeats"])
    sigma = statistics.stdev(result["repeats"])
    assert result["sigma_percent"] == pytest.approx(100 * sigma / result["ms_per_step"])
    assert all(ms > 0 for ms in result["stages"].values()) and "blend" in result["stages"]
    assert 0 < result["gpu_busy_percent"] <= 100 and result["sync_ms"] >= 0
    assert 0 < result["visible_per_step"] <= result["splats"]
    assert min(result[k] for k in ("pairs_per_step", "renders_per_second", "peak_device_bytes")) > 0
    assert result["device"] == "cpu" and result["device_name"] and result["commit"]
    assert "auto" not in result["backend"].values()
    assert splat.json("findings", tmp_path, "-o", tmp_path / "site") == {
        "verdicts": {"bench": "measured"},
        "warnings": [],
    }


def test_against_says_what_it_cannot_see(splat, run, sample, tmp_path):
    config = tmp_path / "b=rates.toml"
    config.write_text("[rates]\nmeans = 0.5\n")
    result = splat.json("bench", run, sample, *SMALL, "--against", config)
    assert result["verdict"] == "undecidable"
    assert list(result["unseen"]) == ["rates.means"]
    assert "cannot see rates.means" in result["reason"]

    ratio = result["b"]["ms_per_step"] / result["ms_per_step"]
    assert result["delta_percent"] == pytest.approx(100 * (ratio - 1))
    assert result["threshold_percent"] == max(2 * result["sigma_percent"], 1)
    assert result["significant"] == (abs(result["delta_percent"]) > result["threshold_percent"])
    assert len(result["repeats"]) in ((10,) if result["significant"] else (3, 10))


@pytest.mark.parametrize(
    ("b", "tiles"),
    [
        ("backend.raster_backward_range=full_range", True),
        ("backend.emit_pairs=box,backend.raster_backward_range=full_range", False),
        ("device=reference", False),
    ],
)
def test_parity_passes(splat, run, sample, b, tiles):
    exact = ["--set", "backend.fast_math=false"]
    result = splat.json("bench", run, sample, *CPU, *exact, "--parity", b)
    assert result["pass"] and result["verdict"] == "passed"
    assert list(result["checks"]) == ["loss", *GRADIENTS] + ["tile_offsets", "tile_order"] * tiles
    assert list(result["changes"]) == [change.split("=")[0] for change in b.split(",")]


def test_parity_fails_for_another_loss(splat, run, sample):
    result = splat.json("bench", run, sample, *CPU, "--parity", "loss.window=11", status=1)
    assert not result["pass"]
    assert not any(result["checks"][name]["pass"] for name in GRADIENTS)


def test_parity_says_what_it_cannot_see(splat, run, sample):
    text = splat("bench", run, sample, *CPU, "--parity", "backend.profile=true").stdout
    assert re.search("^undecidable: .*cannot see backend.profile", text, re.M)


def test_sweep_and_gate_share_a_finding(splat, run, sample, tmp_path):
    findings, best = tmp_path / "findings", tmp_path / "best.toml"
    record = ["--findings", findings, "--label", "おもちゃ"]
    sweep = splat.json("bench", run, sample, *SMALL, "--sweep", "-o", best, *record)
    rows = {row["option"]: row for row in sweep["rows"]}
    assert sweep["pass"] and len(sweep["baseline"]) == 3
    assert rows["emit_pairs"]["parity"] == rows["raster_backward_range"]["parity"] == "passed"
    assert (rows["profile"]["parity"], rows["profile"]["verdict"]) == ("unseen", "keep")
    assert not any("cannot see" in row["reason"] for row in sweep["rows"])
    assert {path.stem for path in findings.iterdir()} == set(rows)
    reused = splat.json("bench", run, sample, "--config", best, "--parity", "device=reference")
    assert reused["backend"] == sweep["best"]

    exact = ["--set", "backend.fast_math=false"]
    same_model = ["--set", "density.policy=none", "--against", "backend.fast_math=true"]
    gate = splat.json("gate", sample, *SHORT, "--seed", 7, *exact, *same_model, *record)
    assert gate["pass"] and [pair["seed"] for pair in gate["pairs"]] == [7, 8, 9]
    assert len({pair["a"]["psnr"] for pair in gate["pairs"]}) == 3

    finding = tomllib.loads((findings / "fast_math.toml").read_text())
    assert all(" with cpu" in r["name"] for r in finding["runs"])
    assert {arm["settings"]["device"] for arm in finding["configurations"]} == {"cpu"}
    assert [(r["kind"], r["label"]) for r in finding["runs"]] == [
        ("sweep", "おもちゃ"),
        ("gate", "おもちゃ"),
    ]
    keys = "version id title summary verdict tags related machine runs figures configurations"
    assert set(finding) == set(keys.split())


def test_gate_fails_a_worse_recipe(splat, sample):
    frozen = ",".join(f"rates.{name}=0" for name in ("means", "scales", "opacities", "colours"))
    gate = splat.json("gate", sample, *SHORT, "--against", frozen, status=1)
    assert gate["verdict"] == "failed" and not gate["pass"]
    deltas = [pair["b"]["psnr"] - pair["a"]["psnr"] for pair in gate["pairs"]]
    reach = 2.919986 * statistics.stdev(deltas) / math.sqrt(3)
    assert gate["upper_db"] == pytest.approx(statistics.mean(deltas) + reach)


def test_gate_takes_several_scenes_and_can_say_better(splat, sample, colmap, tmp_path):
    words = [*CPU, "--downscale", 5, "--max-splats", 100, "--eval", "--steps", 1]
    words += ["--against", "steps=40", "--score", "psnr_corrected", "--findings", tmp_path]
    gate = splat.json("gate", sample, colmap, *words)
    assert (gate["verdict"], gate["pass"]) == ("better", True)
    assert [scene["label"] for scene in gate["scenes"]] == ["sample", "colmap"]
    for scene in gate["scenes"]:
        a, b = (scene["means"]["psnr_corrected"][arm] for arm in "ab")
        assert scene["delta_db"] == pytest.approx(b - a)
    for name in ("psnr", "psnr_predicted", "psnr_corrected", "psnr_worst", "ssim", "splats"):
        each = [statistics.mean(pair["b"][name] for pair in s["pairs"]) for s in gate["scenes"]]
        assert gate["means"][name]["b"] == pytest.approx(statistics.mean(each))
    (finding,) = (tomllib.loads(path.read_text()) for path in tmp_path.iterdir())
    assert finding["verdict"] == "better" and len(finding["runs"]) == 2


def test_gate_judges_aligned_scores_when_asked(splat, colmap):
    words = [*CPU, "--downscale", 4, "--max-splats", 100, "--eval", "--steps", 1]
    gate = splat.json("gate", colmap, *words, "--against", "steps=40", "--align")
    aligned = gate["means"]["aligned_psnr"]
    assert gate["score"] == "aligned_psnr" and aligned != gate["means"]["psnr"]
    assert gate["delta_db"] == pytest.approx(aligned["b"] - aligned["a"])


def test_gate_needs_held_out_views(splat, sample, colmap):
    refused = splat("gate", sample, colmap, *SHORT, "--against", "loss.window=11", status=2).stderr
    assert f"{colmap}: the gate scores held-out views" in refused and "seed 0" not in refused
    assert "more than once" in splat.error("gate", sample, sample, "--against", "loss.window=11")
    assert "--eval" in splat.error("gate", colmap, *CPU, "--against", "loss.window=11")


def test_every_forbidden_pair_is_refused_without_a_gpu(splat, run, sample, tmp_path):
    table = splat("bench", "--list-options").stdout
    pairs = re.findall(r"^\| `(\w+) = (\w+)` \| `(\w+) = (\w+)` \| (.+) \|$", table, re.M)
    assert len(pairs) == table.split("Why not")[1].count("\n| `") > 0
    for first, x, second, y, reason in pairs:
        choices = [f"backend.{first}={x}", f"backend.{second}={y}"]
        in_a, in_b = ["--set", choices[0], "--set", choices[1]], ",".join(choices)
        for words in (
            ["train", sample, "-o", tmp_path / "run", *in_a],
            ["bench", run, sample, *in_a],
            ["bench", run, sample, "--sweep", *in_a],
            ["bench", run, sample, "--against", in_b],
            ["bench", run, sample, "--parity", in_b],
            ["gate", sample, "--against", in_b],
            ["gate", sample, *in_a, "--against", "steps=5"],
        ):
            message = splat.error(*words, "--device", "cuda")
            assert f"{first} = {x}" in message and f"{second} = {y}" in message, words
            assert reason in message, words
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--sweep", "--calibrate"], "only one of"),
        (["-o", "best.toml"], "needs --sweep"),
        (["--against", "absent.toml"], "absent.toml"),
        (["--against", "backend.scan=host"], "does not offer"),
        (["--against", "data.downscale=2"], "same photos"),
        (["--against", "rates.means=0"], "no effect"),
        (["--parity", "loss.l1=1,loss.l2"], "KEY=VALUE"),
        (["--list-options"], "no other arguments"),
    ],
)
def test_bench_refuses_wrong_usage(splat, run, sample, words, cause):
    assert cause in splat.error("bench", run, sample, *CPU, *words)


def test_bench_checks_its_outputs_before_measuring(splat, run, sample, tmp_path):
    (tmp_path / "other.toml").write_text("steps = 5\n")
    for words in (["--findings", tmp_path], ["-o", tmp_path / "absent" / "best.toml"]):
        result = splat("bench", run, sample, *CPU, "--sweep", *words, status=1)
        assert str(tmp_path) in result.stderr and "timed" not in result.stderr
