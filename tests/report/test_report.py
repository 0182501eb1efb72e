import base64
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex

from robopg.control.envelope import Limit
from robopg.control.state import Command
from robopg.errors import InputError
from robopg.logs import Event, read_log
from robopg.report import write_report
from robopg.report.drawing import INK, PURPLE
from robopg.report.limits import limit_chart
from robopg.report.motion import error_chart, traces
from robopg.report.timing import timing_figures
from tests.logs.recording import record_reaches, recorder, write_policy

CURVE = [{"steps": 1000 * n, "seconds": 2.0 * n, "mean_return": n - 9.0, "success_rate": n / 4} for n in range(5)]


class Page(HTMLParser):
    def __init__(self, folder, log, curve=CURVE, summary=None, reached=None):
        super().__init__()
        self.tags, self.links, self.words = set(), [], []
        write_report(folder / "report.html", log=log, curve=curve, summary=summary or {}, reached=reached)
        self.size = (folder / "report.html").stat().st_size
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.text = " ".join(self.words)
        self.charts = [ElementTree.fromstring(base64.b64decode(link.split(",")[1])) for link in self.links]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.words += data.split()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Two episodes of 3 s, with replies 100 to 102 late."""
    folder = tmp_path_factory.mktemp("logs")
    policy = write_policy(folder / "policy.onnx", gain=3)
    return read_log(record_reaches(folder, policy, decisions=150, late={100, 101, 102}))


def test_the_page_is_whole_and_needs_nothing_else(tmp_path, log):
    page = Page(tmp_path, log, summary={"Success": "2 of 2"})
    assert len(page.charts) == 5
    assert all(link.startswith("data:image/svg+xml") for link in page.links)
    assert not page.tags & {"script", "link", "iframe"}
    for expected in "Success 2 of 2", "4,000 steps and 8 s, with 100.0% success", "held on 12 of", "by the driver":
        assert expected in page.text


def test_the_emulators_verdict_is_shown_beside_the_drivers_and_wins(tmp_path, log):
    hopeful = replace(log, episodes=tuple(episode._replace(outcome="reached") for episode in log.episodes))
    page = Page(tmp_path, hopeful, reached=[True, False])
    assert "1 of 2 reached, as judged by the emulator" in page.text
    assert "reached not reached" in page.text
    with pytest.raises(InputError, match="2 episodes, but there are verdicts on 1"):
        Page(tmp_path, log, reached=[True])


def test_users_text_stays_text(tmp_path, log):
    text = "<script>$\\x$&amp;</script>"
    joints = dict(zip([text, *"bcdefg"], log.arm.joints.values(), strict=True))
    arm = log.arm.model_copy(update={"name": text, "joints": joints})
    page = Page(tmp_path, replace(log, arm=arm, events=(Event(0.0, "fault", text),)), summary={text: text})
    assert "script" not in page.tags
    assert f"{text} {text}" in page.text
    assert text in page.charts[3].itertext()


def test_a_fault_before_any_tick_is_the_headline(tmp_path):
    with recorder(tmp_path) as recording:
        recording.event(0.0, "fault", "joint4 did not answer.")
    page = Page(tmp_path, replace(read_log(recording.path), cut_short=True), curve=[], reached=[])
    assert page.text.count("joint4 did not answer.") == 2
    assert "The log was cut short." in page.text
    assert "The run ended before any episode did." in page.text
    assert page.charts == []


def test_a_fault_while_homing_still_shows_the_ticks(tmp_path, log):
    with recorder(tmp_path) as recording:
        pass
    outside = np.full_like(log.ticks.episode, -1)
    ticks = log.ticks._replace(episode=outside, sequence=outside)
    page = Page(tmp_path, replace(read_log(recording.path), ticks=ticks, start=log.start))
    assert len(page.charts) == 3
    assert "held on 0 of" in page.text


def test_a_long_run_stays_small_and_its_one_failure_is_drawn(tmp_path, log):
    copies = 300
    ticks = log.ticks._make(
        part if isinstance(part, Command) else np.concatenate([part] * copies) for part in log.ticks
    )
    rows = np.arange(len(ticks.time))
    ticks = ticks._replace(time=log.start + rows / 200, episode=rows // 600, missed=rows % 2)
    episodes = tuple(log.episodes[n % 2]._replace(number=n, start=log.start + 3 * n) for n in range(2 * copies))
    page = Page(tmp_path, replace(log, ticks=ticks, episodes=episodes), reached=[n != 577 for n in range(2 * copies)])
    assert page.size < 1.5e6
    assert "40 of 600 episodes are drawn" in page.text
    assert "577" in page.charts[1].itertext()


def test_the_error_chart_ends_at_the_logged_distance_in_millimetres(log):
    *lines, tolerance = error_chart(traces(log, [True, True]), log.contract.task).axes[0].lines
    expected = sorted(max(1e3 * episode.distance, 0.1) for episode in log.episodes)
    assert sorted(line.get_ydata()[-1] for line in lines) == pytest.approx(expected)
    assert tolerance.get_ydata()[0] == 10


def test_one_tick_of_lead_stands_out_from_constant_smoothing_and_so_does_a_hold(log):
    limits = np.full_like(log.ticks.limits, Limit.JERK)
    limits[900, 2] |= Limit.LEAD.value
    image = limit_chart(replace(log, ticks=log.ticks._replace(limits=limits))).axes[0].images[0]
    colors = np.array([[to_hex(pixel) for pixel in row] for row in image.get_array()])
    seconds = image.get_extent()[1] / colors.shape[1]
    ((row, slot),) = np.argwhere(colors == PURPLE)
    assert row == 3
    assert slot * seconds == pytest.approx(log.ticks.time[900] - log.start, abs=seconds)
    assert np.argwhere(colors == INK)[0, 1] * seconds == pytest.approx(log.ticks.time[400] - log.start, abs=seconds)


def test_timing_figures(log):
    missed = np.zeros_like(log.ticks.missed)
    missed[[5, 9]] = 1, 4
    assert timing_figures(replace(log, ticks=log.ticks._replace(missed=missed))) == {
        "Median": "1.00 ms",
        "99th percentile": "1.00 ms",
        "Longest": "1.00 ms",
        "Deadline": "10 ms",
        "Late replies": "3 of 300",
        "Missed ticks": "5 of 1,205",
    }
