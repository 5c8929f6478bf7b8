"""The frames that are taken from a video show what a player shows."""

import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from capture_tools import QUICK, pan
from PIL import Image, ImageFilter

BARS = np.array([(200, 40, 40), (40, 180, 60), (50, 70, 200), (128, 128, 128)])
# Linear light, from sRGB's primaries to others.
TO_BT2020 = [[0.6274, 0.0691, 0.0164], [0.3293, 0.9195, 0.0880], [0.0433, 0.0114, 0.8956]]
TO_P3 = [[0.8225, 0.0332, 0.0171], [0.1775, 0.9668, 0.0724], [0, 0, 0.9105]]
SHIFTS = range(0, 32, 8)


@pytest.fixture
def encode(ffmpeg, tmp_path):
    """Takes frames from 0 to 255."""

    def call(name, frames, options="", pixels="yuv444p"):
        frames = np.array([np.asarray(frame) for frame in frames], float)
        source = f"-f rawvideo -pix_fmt rgb48le -s {frames.shape[2]}x{frames.shape[1]} -r 30 -i -"
        codec = f"-c:v libx264 -preset ultrafast -crf 1 -pix_fmt {pixels} {options}"
        samples = np.round(frames * 257).astype("<u2").tobytes()
        ffmpeg(*source.split(), *codec.split(), tmp_path / name, input=samples)
        return tmp_path / name

    return call


def taken(tools, video, *words, is_damaged=False):
    assert ("is damaged" in tools.train(video, *words)) == is_damaged
    folder = video.with_name(video.name + ".poses") / "images"
    return {int(path.stem): Image.open(path) for path in sorted(folder.iterdir())}


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def with_bars(size=(96, 64), bars=BARS):
    frames = np.array([np.asarray(frame.resize(size)) for frame in pan(SHIFTS)], float)
    frames[:, : size[1] // 4] = np.repeat(bars, size[0] // len(bars), 0)
    return frames


def bars_of(frame, count=4):
    return np.asarray(frame, float)[frame.height // 8, frame.width // count // 2 :][
        :: frame.width // count
    ]


def tags(matrix, primaries, curve, more=""):
    named = f"colorspace={matrix}:color_primaries={primaries}:color_trc={curve}"
    return f"-vf scale=out_color_matrix={matrix.removesuffix('nc')}{more},setparams={named}"


def widened(frames, matrix):
    return 255 * ((frames / 255) ** 2.2 @ matrix) ** (1 / 2.2)


@pytest.mark.parametrize(
    ("size", "options", "pixels", "primaries"),
    [
        ((96, 64), tags("bt709", "bt709", "bt709"), "yuv420p", None),
        ((96, 64), tags("bt709", "bt709", "bt709", ":out_range=pc"), "yuv420p10le", None),
        ((96, 64), tags("bt709", "smpte432", "bt709"), "yuv420p", TO_P3),
        ((96, 64), tags("bt2020nc", "bt2020", "bt2020-10"), "yuv420p10le", TO_BT2020),
        ((1280, 64), tags("bt709", "unknown", "unknown") + ":colorspace=unknown", "yuv420p", None),
        ((96, 64), "", "yuv420p", None),
        ((100, 65), "-c:v mjpeg -q:v 2", "yuvj422p", None),
        ((96, 64), "-c:v libx264rgb", "rgb24", None),
    ],
    ids=["bt709", "full range", "p3", "bt2020", "untagged hd", "untagged sd", "jpeg", "rgb"],
)
def test_colours_are_those_that_a_player_shows(tools, encode, size, options, pixels, primaries):
    frames = widened(with_bars(size), primaries) if primaries else with_bars(size)
    for frame in taken(tools, encode("a.mp4", frames, options, pixels)).values():
        assert bars_of(frame) == pytest.approx(BARS, abs=6 if primaries else 4)


def to_hlg(nits):
    light = nits / 1000 / np.maximum(nits / 1000 @ [[0.2627], [0.6780], [0.0593]], 1e-9) ** (1 / 6)
    upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)


def to_pq(nits):
    power = (nits / 10000) ** (2610 / 16384)
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


@pytest.mark.parametrize(
    ("curve", "signal_of"), [("arib-std-b67", to_hlg), ("smpte2084", to_pq), ("unknown", to_hlg)]
)
def test_hdr_keeps_its_colours_and_its_highlights(tools, encode, curve, signal_of):
    frames = with_bars(bars=[*BARS, [255] * 3, [400] * 3])
    frames[2:, 16:] *= 1.7  # A brighter scene must not darken the bars.
    signals = 255 * signal_of(203 * (frames / 255) ** 2.4 @ TO_BT2020)
    video = encode("a.mov", signals, tags("bt2020nc", "bt2020", curve), "yuv420p10le")
    for frame in taken(tools, video).values():
        *bars, white, brighter = bars_of(frame, 6)
        assert np.array(bars) == pytest.approx(BARS, abs=10)
        assert 225 < white[0] < brighter[0] - 10


def test_uneven_times_are_no_damage(tools, encode):
    timing = r"-vf settb=1/600,setpts=20*N-15*eq(N\,170) -fps_mode passthrough"
    clock = "-enc_time_base 1/600 -video_track_timescale 600"
    frames = pan(np.repeat(range(0, 48, 8), 40))
    assert len(taken(tools, encode("a.mp4", frames, f"{timing} {clock}"))) == 6


def rotated(ffmpeg, video):
    """A copy that asks for a quarter turn to the left."""
    is_new = b"-display_rotation" in ffmpeg("-h", "full")
    before, after = (
        (["-display_rotation", 90], []) if is_new else ([], ["-metadata:s:v", "rotate=90"])
    )
    ffmpeg(*before, "-i", video, "-c", "copy", *after, video.with_stem("rotated"))
    return video.with_stem("rotated")


@pytest.mark.parametrize(("order", "degrees"), [("tff", 0), ("bff", 0), ("tff", 90)])
def test_an_interlaced_frame_shows_one_moment(tools, ffmpeg, encode, order, degrees):
    moments = pan(range(0, 80, 10))
    video = encode("a.mp4", moments, f"-vf interlace=scan={order}:lowpass=0 -flags +ilme+ildct")
    frames = taken(tools, rotated(ffmpeg, video) if degrees else video)
    assert list(frames) == [0, 1, 2, 3]
    for number, frame in frames.items():
        fields = moments[2 * number :][:2]
        assert min(difference(frame, f.rotate(degrees, expand=True)) for f in fields) < 5


@pytest.mark.parametrize(
    ("squeeze", "degrees"), [("48:64,setsar=2", 0), ("96:32,setsar=1/2", 0), ("48:64,setsar=2", 90)]
)
def test_oblong_pixels_become_square(tools, ffmpeg, encode, squeeze, degrees):
    video = encode("a.mp4", pan(SHIFTS), f"-vf scale={squeeze}")
    frames = taken(tools, rotated(ffmpeg, video) if degrees else video)
    for frame, true in zip(frames.values(), pan(SHIFTS), strict=True):
        assert difference(frame, true.rotate(degrees, expand=True)) < 5


def test_size_and_shape_may_change_midway(tools, encode, tmp_path):
    views = pan(range(0, 72, 8))
    parts = [
        [view for view in views[:4] for _ in range(5)],
        [view.resize((144, 96)) for view in views[4:6]],
        [view.crop((0, 0, 48, 64)) for view in views[6:]],
    ]
    pieces = [encode(f"{i}.ts", part, f"-output_ts_offset {i}") for i, part in enumerate(parts)]
    (tmp_path / "a.ts").write_bytes(b"".join(piece.read_bytes() for piece in pieces))
    frames = taken(tools, tmp_path / "a.ts")
    assert [number // 5 if number < 20 else number - 16 for number in frames] == list(range(9))
    for frame, true in zip(frames.values(), views[:6] + parts[2], strict=True):
        assert difference(frame, true) < 5
    calls = tools.calls("feature_extractor")
    assert sum("ImageReader.existing_camera_id" not in call for call in calls) == 2


def test_the_depth_may_change_midway(tools, encode, tmp_path):
    views = pan(range(0, 48, 8))
    first = encode("0.ts", views[:3], pixels="yuv420p")
    second = encode("1.ts", views[3:], "-output_ts_offset 1", "yuv420p10le")
    (tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    for frame, true in zip(taken(tools, tmp_path / "a.ts").values(), views, strict=True):
        assert difference(frame, true) < 5


def count_decoders(tools):
    """Gives a file that gets a character for each ffmpeg that is started."""
    count, wrapper = tools.folder / "decoders", tools.bin / "ffmpeg"
    wrapper.unlink()
    wrapper.write_text(f'#!/bin/sh\necho >> "{count}"\nexec "{shutil.which("ffmpeg")}" "$@"\n')
    wrapper.chmod(0o755)
    return count


KEYS = "-g 50 -bf 3 -x264-params b-adapt=0:b-pyramid=normal"
UNEVEN = r"-vf settb=1/600,setpts=20*N+7*mod(N\,3)+600*gt(N\,99) -fps_mode passthrough"


@pytest.mark.parametrize(
    ("name", "options", "cut"),
    [
        ("a.mp4", KEYS, 12),
        ("a.mkv", f"{KEYS} {UNEVEN} -enc_time_base 1/600 -output_ts_offset 5", 0),
        ("a.mov", "-c:v libx265 -g 50 -x265-params open-gop=1:log-level=error", 0),
    ],
    ids=["edit list", "uneven times", "open gop"],
)
def test_stretches_give_the_frames_of_the_whole(tools, ffmpeg, encode, name, options, cut):
    views = pan(range(330))
    video = encode(name, views, options, "yuv420p")
    copy = video.with_stem("copy")
    if cut:
        ffmpeg("-ss", cut / 30, "-i", video, "-c", "copy", copy)
        shutil.copy(copy, video)
    shutil.copy(video, copy)
    whole = taken(tools, video, "--threads", 1)
    decoders = count_decoders(tools)
    assert taken(tools, copy, "--threads", 3) == whole
    assert len(decoders.read_text()) == 3, "and none for a second reading"
    assert 55 <= len(whole) <= 60
    for number, frame in whole.items():
        near = range(max(number + cut - 1, 0), min(number + cut + 2, len(views)))
        assert min(near, key=lambda n, frame=frame: difference(frame, views[n])) == number + cut


def test_keyframes_that_do_not_stand_alone_are_no_damage(tools, encode):
    video = encode("a.mp4", pan(range(150)), "-g 30 -x264-params intra-refresh=1", "yuv420p")
    copy = shutil.copy(video, video.with_stem("copy"))
    assert taken(tools, video, "--threads", 3) == taken(tools, copy, "--threads", 1)


def test_a_video_that_is_cut_short_gives_what_it_has(tools, encode):
    views = pan(range(150))
    video = encode("a.mp4", views, "-g 30 -movflags +faststart", "yuv420p")
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    frames = taken(tools, video, "--threads", 3, is_damaged=True)
    assert 95 < max(frames) < 125
    assert all(difference(frames[number], views[number]) < 5 for number in list(frames)[:-1])


def test_fast_motion_leaves_no_gap_though_it_is_blurred(tools, encode):
    shifts = np.cumsum([1] * 200 + [5] * 60 + [1] * 200)
    views = pan(shifts)
    views[200:260] = [view.filter(ImageFilter.BoxBlur(2)) for view in views[200:260]]
    numbers = list(taken(tools, encode("a.mp4", views)))
    assert np.diff(shifts[numbers]).max() <= 96 / 4


def test_a_full_disk_leaves_no_broken_frame(splat, tools, encode, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    video = encode("a.mp4", pan(SHIFTS))
    command = splat.command("train", video, *QUICK)
    done = subprocess.run(command, capture_output=True, preexec_fn=limit_files, **tools.options())
    assert b"000000.jpg: cannot write" in done.stderr
    assert not list(tmp_path.glob("*.poses*"))
    assert len(taken(tools, video)) == 4
