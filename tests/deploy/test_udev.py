"""udev's own dry run, on a made-up /sys in a mount namespace."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.deploy.tools import DEPLOY, run, tool

SCRIPT = """
mount --bind "$1" /sys && mount -t tmpfs none /dev && mount -t tmpfs none /run && mkdir -p /run/udev/rules.d &&
cp "$2" "$3" /run/udev/rules.d && exec "$4" test "$5"
"""


def plug_in(sys, vendor, product):
    """A serial adapter, as the kernel shows it. Returns its port's folder."""
    usb = sys / "devices/usb1/1-1"
    port = usb / "1-1:1.0/ttyUSB0"
    tty = port / "tty/ttyUSB0"
    for folder, subsystem, files in [
        (usb, "bus/usb", {"uevent": "DEVTYPE=usb_device", "idVendor": vendor, "idProduct": product, "serial": "A1B2"}),
        (port.parent, "bus/usb", {"uevent": "DEVTYPE=usb_interface", "bInterfaceClass": "ff"}),
        (port, "bus/usb-serial", {"uevent": "", "latency_timer": ""}),
        (tty, "class/tty", {"uevent": "MAJOR=188\nMINOR=0\nDEVNAME=ttyUSB0"}),
    ]:
        folder.mkdir(parents=True)
        (sys / subsystem).mkdir(parents=True, exist_ok=True)
        (folder / "subsystem").symlink_to(f"/sys/{subsystem}")
        for name, text in files.items():
            (folder / name).write_text(text + "\n")
    (tty / "device").symlink_to("../..")
    return port


@pytest.mark.parametrize(
    ("vendor", "product", "ours", "latency"),
    [("16d0", "117e", True, ""), ("1a86", "55d3", True, ""), ("0403", "6014", True, "1"), ("0403", "6001", False, "")],
)
def test_an_adapter_gets_its_name_and_no_other_device_is_touched(tmp_path, vendor, product, ours, latency):
    udevadm, unshare = Path(tool("udevadm-252")).resolve(), [tool("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("Needs user namespaces")
    port = plug_in(tmp_path, vendor, product)
    rules = [udevadm.parents[1] / "lib/udev/rules.d/60-serial.rules", DEPLOY / "udev/70-robopg.rules"]
    device = Path("/sys", port.relative_to(tmp_path), "tty/ttyUSB0")
    environment = os.environ | {"SYSTEMD_DEVICE_VERIFY_SYSFS": "0"}
    said = run(*unshare, "sh", "-c", SCRIPT, "sh", tmp_path, *rules, udevadm, device, env=environment)
    assert not re.search(r"70-robopg.rules:\d+ (Invalid|Unknown|GOTO|The line)", said), said
    assert ("/dev/robopg/A1B2" in said) == ("ID_MM_DEVICE_IGNORE=1" in said) == ours, said
    assert (port / "latency_timer").read_text().strip() == latency
