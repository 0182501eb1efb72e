import yaml

from tests.deploy.tools import DEPLOY, run

PROMETHEUS = DEPLOY / "monitoring/prometheus"
SERVER, DRIVER, DAY = "robopg_server_", "robopg_driver_", 86400

# Each series, a sample a minute for 20 minutes in promtool's notation, while all is well.
WELL = {
    'up{job="robopg-server",instance="s"}': "1x20",
    'up{job="robopg-driver",instance="d"}': "1x20",
    'up{job="robopg-driver",instance="parked long ago"}': "1 0x19",
    SERVER + 'request_seconds_bucket{le="0.005"}': "0+1000x20",
    SERVER + 'request_seconds_bucket{le="0.01"}': "0+1005x20",
    SERVER + 'request_seconds_bucket{le="+Inf"}': "0+1005x20",
    SERVER + "streams": "180x20",
    SERVER + "max_streams": "200x20",
    SERVER + 'errors_total{code="INTERNAL"}': "0 1x19",
    SERVER + 'errors_total{code="NOT_FOUND"}': "0+1x20",
    SERVER + 'refused_total{reason="stopping"}': "0+1x20",
    SERVER + 'refused_total{reason="certificate"}': "0x20",
    SERVER + 'policy_loads_total{outcome="loaded"}': "0+1x20",
    SERVER + 'policy_loads_total{outcome="refused"}': "0x20",
    SERVER + 'certificate_expiry_timestamp_seconds{instance="s"}': f"{31 * DAY}x20",
    DRIVER + 'certificate_expiry_timestamp_seconds{instance="d"}': f"{31 * DAY}x20",
    DRIVER + 'state{state="running"}': "1x20",
    DRIVER + 'state{state="fault"}': "0x20",
    DRIVER + "ticks_total": "0+12000x20",
    DRIVER + "missed_ticks_total": "0+100x20",
    DRIVER + "round_trip_seconds_count": "0+3000x20",
    DRIVER + "late_replies_total": "0+25x20",
    DRIVER + 'server_up{server="s"}': "1x19 0",
    DRIVER + 'rollouts_total{outcome="taken"}': "0+1x20",
    DRIVER + 'rollouts_total{outcome="refused"}': "0x20",
    DRIVER + "out_of_range_total": "0x20",
    DRIVER + 'episodes_total{outcome="reached"}': "0+10x20",
    DRIVER + 'episodes_total{outcome="timed_out"}': "0+2x20",
}
# What sets each alert off, and no other.
TROUBLES = [
    ("ServerDown", 'up{job="robopg-server",instance="s"}', "1x18 0 0"),
    ("ServerSlow", SERVER + 'request_seconds_bucket{le="0.005"}', "0+980x20"),
    ("ServerNearlyFull", SERVER + "streams", "181x20"),
    ("ServerFailing", SERVER + 'errors_total{code="INTERNAL"}', "0x15 1x4"),
    ("ClientsRefused", SERVER + 'refused_total{reason="certificate"}', "0x15 1x4"),
    ("PolicyRefused", SERVER + 'policy_loads_total{outcome="refused"}', "0x15 1x4"),
    ("CertificateExpiring", SERVER + 'certificate_expiry_timestamp_seconds{instance="s"}', f"{29 * DAY}x20"),
    ("CertificateExpiring", DRIVER + 'certificate_expiry_timestamp_seconds{instance="d"}', f"{29 * DAY}x20"),
    ("ArmFault", DRIVER + 'state{state="fault"}', "0x19 1"),
    ("DriverGone", 'up{job="robopg-driver",instance="d"}', "1x18 0 0"),
    ("MissedTicks", DRIVER + "missed_ticks_total", "0+140x20"),
    ("LateReplies", DRIVER + "late_replies_total", "0+35x20"),
    ("ServerUnreachable", DRIVER + 'server_up{server="s"}', "1x18 0 0"),
    ("VersionRefused", DRIVER + 'rollouts_total{outcome="refused"}', "0x15 1x4"),
    ("OutOfRange", DRIVER + "out_of_range_total", "0x15 1x4"),
    ("GoalsMissed", DRIVER + 'episodes_total{outcome="timed_out"}', "0+3x20"),
]


def alerts():
    groups = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"]
    return {rule["alert"]: rule["expr"] for group in groups for rule in group["rules"]}


def case(series, *firing):
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    expected = [{"labels": f'{{alertname="Robopg{name}"}}', "value": 1} for name in firing]
    return {
        "name": " ".join(firing) or "all is well",
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": "20m", "exp_samples": expected}],
    }


def test_promtool_accepts_the_configuration():
    assert f"{len(alerts())} rules found" in run("promtool", "check", "config", PROMETHEUS / "prometheus.yml")


def test_each_trouble_sets_off_its_own_alert_and_none_fires_without(tmp_path):
    assert {f"Robopg{name}" for name, *_ in TROUBLES} == set(alerts())
    cases = [case(WELL), *(case(WELL | {series: values}, name) for name, series, values in TROUBLES)]
    file = tmp_path / "cases.yml"
    file.write_text(yaml.safe_dump({"rule_files": [str(PROMETHEUS / "alerts.yml")], "tests": cases}))
    assert "SUCCESS" in run("promtool", "test", "rules", file)
