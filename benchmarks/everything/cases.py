"""The table. In each way, `it` is the `Inputs` and `n` the size."""

from functools import partial
from pathlib import Path

from benchmarks.everything import calls
from benchmarks.everything.inputs import BRIEF
from benchmarks.everything.timing import Case
from robopg.bringup import calibrate, check
from robopg.importing import new_arm
from robopg.learn import export, train
from robopg.logs import read_log
from robopg.offline import convert, fit, inspect, rank, replay, resimulate
from robopg.report import write_report, write_result
from robopg.report.arm import show_arm
from robopg.simulate import evaluate
from robopg.wire.certificates import make_certificates
from robopg.wire.driver_client import DriverClient
from robopg.workflows import compare, sweep

_RAD = {"unit": "rad"}
_BRIEF = "".join(f"{name} = {value}\n" for name, value in BRIEF.items()) + "episodes = 10"
_PUSH = 'task = "push"\nvalidation_episodes = 8'
_PUSHER = Path(__file__).parents[2] / "tests/stored/policy-3.onnx"
_FORMATS = {"CSV": (".csv", 60), "Parquet": (".parquet", 60), "ROS 2 bag": (".ros2", 15)}

CASES = [
    Case("help", command=lambda it, n: ["--help"]),
    Case(
        "demo, with no learning", "episode",
        command=lambda it, n: ["demo", "--out", it.new(), "--steps=640", "--episodes", n, "--seed", it.seed],
    ),
    Case(
        "arm new", "vertices a link", 50, 1000,
        command=lambda it, n: ["arm", "new", it.model(n), "--out", it.new(".toml"), "--yes"],
        python=lambda it, n: partial(new_arm, it.model(n), it.new(".toml")),
    ),
    Case(
        "arm show", "boxes", 1, 5,
        command=lambda it, n: ["arm", "show", it.cluttered(n), "--out", it.new(".png")],
        python=lambda it, n: partial(show_arm, str(it.cluttered(n)), it.new(".png")),
    ),
    Case(
        "train", "steps", 10_000, 10_000,
        command=lambda it, n: ["train", "--steps", n, "--seed", it.seed, "--out", it.new()],
        python=lambda it, n: partial(train, steps=n, seed=it.seed, out=it.new()),
        small_only=("command",),
    ),
    Case(
        "train push", "steps", 2000,
        command=lambda it, n: ["train", it.written(".toml", _PUSH), "--steps", n, "--seed", it.seed, "--out", it.new()],
    ),
    Case(
        "export", "hidden units", 32, 256,
        command=lambda it, n: ["export", it.run("openarm", n), "--out", it.new(".onnx")],
        python=lambda it, n: partial(export, it.run("openarm", n), it.new(".onnx")),
    ),
    Case(
        "eval", "episodes", 1, 50,
        command=lambda it, n: ["eval", it.policy(), "--episodes", n, "--seed", it.seed],
        python=lambda it, n: partial(evaluate, it.policy(), episodes=n, seed=it.seed),
    ),
    Case(
        "eval push", "episodes", 1, 5,
        command=lambda it, n: ["eval", _PUSHER, "--episodes", n, "--seed", it.seed],
        python=lambda it, n: partial(evaluate, _PUSHER, episodes=n, seed=it.seed),
        small_only=("command",),
    ),
    Case(
        "compare", "runs", 1, 6,
        command=lambda it, n: ["compare", it.runs(n), "--out", it.new(".png")],
        python=lambda it, n: partial(compare, it.runs(n), it.new(".png")),
    ),
    Case(
        "sweep, of 640 steps each", "runs", 1, 1,
        command=lambda it, n: ["sweep", it.written(".toml", _BRIEF), "--seeds", n, "--out", it.new()],
        python=lambda it, n: partial(sweep, it.written(".toml", _BRIEF), seeds=n, out=it.new()),
        small_only=("command",),
    ),
    Case(
        "certs",
        command=lambda it, n: ["certs", "--out", it.new()],
        python=lambda it, n: partial(make_certificates, it.new()),
    ),
    Case(
        "serve, start and stop", "policy files", 1, 10,
        command=lambda it, n: partial(calls.start_and_stop, "serve", it.shelf(n), "--listen=0"),
        python=lambda it, n: partial(calls.serve_briefly, it.shelf(n)),
    ),
    Case("act", "calls", 1, 500, grpc=calls.act, python=calls.act_here),
    Case("decide", "calls", 1, 500, grpc=calls.decide, python=calls.decide_here),
    Case("control stream", "decisions", 1, 500, grpc=calls.control),
    Case("describe", "policy files", 5, 10, grpc=lambda it, n: calls.client(it, n).describe),
    Case(
        "status", "policy files", 5, 10,
        command=lambda it, n: ["status", "--server", it.server(n)],
        grpc=lambda it, n: calls.client(it, n).status,
    ),
    Case(
        "rollback", "policy files", 5, 10,
        command=lambda it, n: ["rollback", calls.newest(it, n), "--server", it.server(n)],
        grpc=lambda it, n: partial(calls.client(it, n).rollback, calls.newest(it, n)),
    ),
    Case(
        "emulate, start and stop",
        command=lambda it, n: partial(calls.start_and_stop, "emulate", f"--link={it.new()}"),
        python=lambda it, n: partial(calls.emulate_briefly, it.new()),
    ),
    Case(
        "check",
        command=lambda it, n: ["check", "--arm=openarm", "--port", it.port("openarm")],
        python=lambda it, n: partial(check, "openarm", it.port("openarm")),
    ),
    Case(
        "calibrate, from LeRobot's file",
        command=lambda it, n: [
            "calibrate", "--arm=so101", "--port", it.port("so101"), "--lerobot", it.calibration(), "--out", it.new()
        ],
        python=lambda it, n: partial(calibrate, "so101", it.port("so101"), it.new(), lerobot=it.calibration()),
    ),
    Case(
        "drive, in real time", "episode",
        command=lambda it, n: [
            "drive", "--arm=openarm", "--yes", f"--port={it.port('openarm')}", "--policy", it.policy()
        ],
    ),
    Case("drive, in lockstep", "episodes", 1, 3, python=calls.drive),
    Case("drive push, in lockstep", "episode", python=lambda it, n: partial(calls.push, it, _PUSHER, n)),
    Case(
        "tell status",
        command=lambda it, n: ["tell", "status", "--driver", it.driver()],
        grpc=lambda it, n: DriverClient(it.driver()).status,
    ),
    Case("read_log", "episodes", 1, 3, python=lambda it, n: partial(read_log, it.episodes(n))),
    Case(
        "write_report", "episodes", 1, 3,
        python=lambda it, n: partial(write_report, it.new(".html"), log=read_log(it.episodes(n)), curve=[], summary={}),
    ),
    Case(
        "inspect a drive", "episodes", 1, 3,
        command=lambda it, n: ["inspect", it.episodes(n)],
        python=lambda it, n: partial(inspect, it.episodes(n)),
    ),
    *(
        Case(
            f"inspect {name}", "s at 500 Hz", 2, usual,
            command=lambda it, n, suffix=suffix: ["inspect", it.log(suffix, n), "--unit=rad"],
            python=lambda it, n, suffix=suffix: partial(inspect, it.log(suffix, n), _RAD),
        )
        for name, (suffix, usual) in _FORMATS.items()
    ),
    Case(
        "write_result, of inspect", "s at 500 Hz", 2, 60,
        python=lambda it, n: partial(write_result, it.new(".html"), inspect(it.log(".parquet", n), _RAD)),
    ),
    *(
        Case(
            f"convert Parquet to {suffix}", "s at 500 Hz", 2, 15,
            command=lambda it, n, suffix=suffix: ["convert", it.log(".parquet", n), "--out", it.new(suffix)],
            python=lambda it, n, suffix=suffix: partial(convert, it.log(".parquet", n), it.new(suffix)),
        )
        for suffix in (".mcap", ".csv")
    ),
    Case(
        "replay", "episodes", 1, 3,
        command=lambda it, n: ["replay", it.episodes(n), "--policy", it.policy()],
        python=lambda it, n: partial(replay, it.episodes(n), it.policy()),
    ),
    Case(
        "replay, with no policy", "episodes", 1, 3,
        command=lambda it, n: ["replay", it.episodes(n), "--arm=openarm"],
        python=lambda it, n: partial(resimulate, it.episodes(n), "openarm"),
    ),
    Case(
        "fit an SO-101", "s", 12, 12,
        command=lambda it, n: ["fit", it.excited(n), "--arm=so101", "--out", it.new(".toml")],
        python=lambda it, n: partial(fit, it.excited(n), "so101", it.new(".toml")),
        small_only=("command",),
    ),
    Case(
        "rank, on 8 goals", "policies", 1, 1,
        command=lambda it, n: [
            "rank", *[it.policy("so101")] * n, "--logs", it.excited(12), "--arm=so101", "--episodes=8"
        ],
        python=lambda it, n: partial(rank, [it.policy("so101")] * n, it.excited(12), "so101", episodes=8),
        small_only=("command",),
    ),
]  # fmt: skip
