"""splat.torch on CPU and CUDA tensors."""

import importlib.util
import json
import subprocess
import sys

import numpy as np
import pytest
from conftest import GOLDEN, ROOT
from manual import examples, is_for_torch
from PIL import Image

for package in ("splat", "torch"):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"the package {package} is not installed", allow_module_level=True)

import splat.torch  # noqa: E402
import torch  # noqa: E402
from golden_losses import colour_terms, losses  # noqa: E402

NAMES = ("means", "log_scales", "rotations", "opacity_logits", "sh")
WHITE = (1, 1, 1)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch finds no CUDA card")
    return request.param


@pytest.fixture
def scene():
    """A model, and cameras of different sizes."""
    random = np.random.default_rng(0)
    shapes = [(500, 3), (500, 3), (500, 4), (500,), (500, 9, 3)]
    model = splat.Model(*(random.normal(0, 0.5, shape) for shape in shapes))
    model.log_scales -= 3
    pose = np.eye(4)
    pose[2, 3] = 4
    sizes = [(70, 50), (33, 90), (120, 100)]
    return model, [splat.Camera(w, h, 2 * w, 2 * w, w / 2, h / 2, pose) for w, h in sizes]


def leaves(model, device):
    return [torch.tensor(array, device=device, requires_grad=True) for array in model.arrays]


def error(got, wanted):
    """Relative, in the L2 norm."""
    got, wanted = (torch.as_tensor(each).detach().cpu().double() for each in (got, wanted))
    return float((got - wanted).norm() / wanted.norm())


def check_golden(device, prepare=lambda tensor: tensor):
    tensors = leaves(splat.load_model(GOLDEN / "model.ply"), device)
    photo = torch.tensor(np.asarray(Image.open(GOLDEN / "target.png")) / 255, device=device)
    images = {}
    for camera in json.loads((GOLDEN / "cameras.json").read_text()):
        name = camera.pop("name")
        inputs = map(prepare, tensors)
        images[name] = splat.torch.render(*inputs, splat.Camera(**camera), background=WHITE)
    loss = colour_terms(prepare(images["a"]), photo)["loss"]
    loss.backward()

    wanted = json.loads((GOLDEN / "loss.json").read_text())["loss"]
    assert loss.item() == pytest.approx(wanted, abs=1e-4)
    got = {f"render_{name}": image for name, image in images.items()}
    got |= {f"grad_colour_{name}": leaf.grad for name, leaf in zip(NAMES, tensors, strict=True)}
    for name, values in got.items():
        assert error(values, np.load(GOLDEN / f"{name}.npy")) < 1e-3, name


def test_renders_and_gradients_match_the_golden_set(device):
    check_golden(device)


def moved(pose, motion):
    """To the first order."""
    (a, b, c), zero = motion[:3], motion.new_zeros(())
    turn = torch.stack([zero, -c, b, c, zero, -a, -b, a, zero]).reshape(3, 3)
    return pose + torch.cat([torch.cat([turn, motion[3:, None]], 1), pose[:1] * 0]) @ pose


@pytest.mark.parametrize("channel", ["colour", "alpha", "depth"])
def test_details_and_the_cameras_gradient_match_the_golden_set(device, channel):
    tensors = leaves(splat.load_model(GOLDEN / "model.ply"), device)
    photo = torch.tensor(np.asarray(Image.open(GOLDEN / "target.png")) / 255, device=device)
    fields = json.loads((GOLDEN / "cameras.json").read_text())[0]
    assert fields.pop("name") == "a"
    camera = splat.Camera(**fields)
    motion = torch.zeros(6, dtype=torch.float64, requires_grad=True)
    pose = moved(torch.tensor(camera.world_to_camera), motion)
    out = splat.torch.render(*tensors, camera, background=WHITE, world_to_camera=pose, details=True)
    losses(out.image, out.alpha, out.depth, photo)[channel].backward()

    got = {"render_a": out.image, "alpha_a": out.alpha, "depth_a": out.depth}
    grads = dict(zip(NAMES, tensors, strict=True)) | {"means2d": out.means2d, "pose": motion}
    got |= {f"grad_{channel}_{name}": each.grad for name, each in grads.items()}
    if channel != "colour":
        assert not got.pop(f"grad_{channel}_sh").any()
    for name, values in got.items():
        assert error(values, np.load(GOLDEN / f"{name}.npy")) < 1e-3, name
    visible = (out.radii > 0).all(1).cpu()
    assert visible.any()
    assert error(out.means2d.cpu()[visible], np.load(GOLDEN / "means2d_a.npy")[visible]) < 1e-5


def test_frozen_means_and_a_half_precision_pose_still_give_their_gradients(scene, device):
    model, (camera, *_) = scene
    means, *others = leaves(model, device)
    pose = torch.tensor(camera.world_to_camera, dtype=torch.float16, requires_grad=True)
    for given in (None, pose):
        out = splat.torch.render(
            means.detach(), *others, camera, world_to_camera=given, details=True
        )
        out.image.square().mean().backward()
        assert out.means2d.grad.any()
    assert pose.grad.any()


def test_a_loss_on_the_centres_reaches_the_means(scene, device):
    model, (camera, *_) = scene
    tensors = leaves(model, device)
    splat.torch.render(*tensors, camera, details=True).means2d[:, 0].sum().backward()
    assert error(tensors[0].grad[:, 0], camera.fx / (model.means[:, 2] + 4)) < 1e-5


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no CUDA card")
@pytest.mark.parametrize("side", [False, True])
def test_work_that_is_still_queued_on_the_callers_stream_comes_first(side):
    def late(tensor):
        copy = torch.full_like(tensor, torch.nan)
        torch.cuda._sleep(20_000_000)
        return copy.copy_(tensor)

    class Late(torch.autograd.Function):
        """Both ways, its result is NaN for several milliseconds after it returns."""

        forward = backward = staticmethod(lambda ctx, tensor: late(tensor))

    with torch.cuda.stream(torch.cuda.Stream() if side else torch.cuda.default_stream()):
        check_golden("cuda", Late.apply)


def test_several_forwards_may_come_before_their_backwards(scene, device):
    model, cameras = scene
    tensors = leaves(model, device)

    def loss(i):
        """Each has its own camera, splat count and SH degree, and tensors with gaps."""
        *geometry, sh = (tensor[:: i + 1] for tensor in tensors)
        image = splat.torch.render(*geometry, sh[:, : (i + 1) ** 2], cameras[i], antialiased=i == 1)
        return image.permute(2, 0, 1).square().sum() if i else image.sum()

    each = [torch.autograd.grad(loss(i), tensors) for i in range(3)]
    total = loss(0) + loss(1) + loss(2)
    for _ in range(2):
        together = torch.autograd.grad(total, tensors, retain_graph=True)
        assert all(
            error(got, sum(parts)) < 1e-4 for got, *parts in zip(together, *each, strict=True)
        )
        splat.torch.release()


def test_the_picture_is_the_standard_render(scene, device):
    model, cameras = scene
    for model.antialiased in (False, True):
        tensors = leaves(model, device)
        image = splat.torch.render(*tensors, cameras[0], antialiased=model.antialiased)
        assert image.device.type == device
        assert error(image, splat.render(model, cameras[0], device="cpu")) < 1e-3
    empty = splat.torch.render(*(t[:0] for t in tensors), cameras[0], background=(0, 0.5, 1))
    assert (empty.cpu() == torch.tensor([0, 0.5, 1])).all()
    empty.sum().backward()


def test_spoilt_tensors_are_refused(scene, device):
    model, cameras = scene
    for i, spoil, said in [
        (0, lambda t: t.double(), "means must be float32, not torch.float64"),
        (1, lambda t: t.to("meta"), "log_scales must be on the CPU or a CUDA card"),
        (2, lambda t: t[:, :3], "rotations must have the shape"),
        (4, lambda t: torch.cat([t[1:], t[:1] * torch.nan]), "sh holds a NaN"),
    ]:
        tensors = leaves(model, device)
        tensors[i] = spoil(tensors[i])
        with pytest.raises(splat.UsageError, match=said):
            splat.torch.render(*tensors, cameras[0])
    tensors = leaves(model, device)
    image = splat.torch.render(*tensors, cameras[0])
    with torch.no_grad():
        tensors[0] += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        image.sum().backward()


@pytest.fixture(scope="module")
def data(sample):
    return splat.load_dataset(sample, downscale=5)


def test_the_manuals_examples_run(data):
    model = splat.train(data, steps=30, max_splats=400).model
    names = {"data": data, "model": model}
    loop, *others = (text for text in examples("docs/python.md", "python") if is_for_torch(text))
    exec(loop, names)
    assert splat.evaluate(names["tuned"], data).psnr > splat.evaluate(model, data).psnr + 0.2
    exec("\n".join(others), names)
    assert names["pose"].grad.any()
    assert names["pull"].any()
    assert not np.array_equal(names["crisp"].opacity_logits, model.opacity_logits)


def test_an_extra_loss_is_minimised_and_none_changes_nothing(data, device):
    settings = {"steps": 60, "max_splats": 400, "backend": {"deterministic": True}}
    seen = []

    def empty(sample):
        assert sample.alpha.device.type == device
        assert sample.alpha.shape == (sample.camera.height, sample.camera.width)
        pose = data.train[sample.view].camera.world_to_camera
        assert np.allclose(sample.camera.world_to_camera, pose)
        seen.append(sample.step)
        return 10 * sample.alpha.mean()

    plain, idle, emptied = (
        splat.train(data, device=device, extra_loss=loss, **settings).model
        for loss in (None, lambda sample: None, empty)
    )
    assert seen == list(range(1, 61))
    assert all(map(np.array_equal, plain.arrays, idle.arrays))
    camera = data.val[0].camera
    covered = [splat.Renderer(model).depth(camera).alpha.mean() for model in (plain, emptied)]
    assert covered[1] < 0.5 * covered[0]


def test_a_faulty_extra_loss_is_named(data):
    for loss, kind, said in [
        (lambda sample: sample.depth, splat.UsageError, "one number"),
        (lambda sample: torch.ones(()), splat.UsageError, "depends on the render"),
        (lambda sample: sample.alpha.sum() * torch.inf, splat.UsageError, "gave .* at step 1"),
        (lambda sample: (0 * sample.alpha).sqrt().sum(), splat.UsageError, "not finite, at step 1"),
        (lambda sample: 1 / 0, ZeroDivisionError, "division"),
        ({"ssim": 0}, TypeError, "must be a function"),
    ]:
        with pytest.raises(kind, match=said):
            splat.train(data, steps=5, max_splats=400, extra_loss=loss)


def test_ctrl_c_inside_an_extra_loss_keeps_a_run_that_resumes_to_the_same_model(data, tmp_path):
    settings = {"steps": 300, "max_splats": 400, "device": "cpu"}
    interrupts = [KeyboardInterrupt()]

    def near(sample):
        return 0.01 * sample.depth.mean()

    def interrupted(sample):
        if sample.step == 7 and interrupts:
            raise interrupts.pop()
        return near(sample)

    with pytest.raises(KeyboardInterrupt) as stop:
        splat.train(data, tmp_path / "run", extra_loss=interrupted, **settings)
    assert 7 <= stop.value.trained.steps < 300
    with pytest.raises(splat.UsageError, match="must be given again"):
        splat.resume(tmp_path / "run", data)
    resumed = splat.resume(tmp_path / "run", data, extra_loss=near).model
    whole = splat.train(data, extra_loss=near, **settings).model
    assert all(map(np.array_equal, resumed.arrays, whole.arrays))


def test_an_extra_loss_that_fails_keeps_the_steps_before_it(data, tmp_path):
    settings = {"steps": 60, "max_splats": 400, "device": "cpu", "refine": {"poses": True}}

    def near(sample):
        return 0.01 * sample.depth.clamp_(max=4).mean()

    with pytest.raises(ZeroDivisionError):
        splat.train(data, tmp_path, extra_loss=lambda s: near(s) + 0 / (s.step - 45), **settings)
    steps = []
    resumed = splat.resume(tmp_path, data, extra_loss=lambda s: steps.append(s.step) or near(s))
    whole = splat.train(data, extra_loss=near, **settings)
    assert steps[0] == 45
    assert all(map(np.array_equal, resumed.model.arrays, whole.model.arrays))

    with pytest.raises(splat.UsageError, match="must be given again"):
        splat.resume(tmp_path, data, steps=62)
    splat.resume(tmp_path, data, steps=62, extra_loss=lambda s: steps.append(s.step))
    assert steps[-3:] == [60, 61, 62]


def test_the_depth_example_improves_depth():
    script = ROOT / "examples" / "depth_loss.py"
    command = [sys.executable, script, "--downscale", "4", "--steps", "300"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    plain, supervised = (float(line.split()[-1]) for line in lines.splitlines())
    assert supervised < 0.7 * plain
