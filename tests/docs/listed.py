"""The exceptions. Any other block is run, or read, as it stands. A block is named by words that only it has."""

_ADOPTED = "adopting/test_trained.py::test_a_policy_of_stable_baselines3_is_adopted_and_driven"
ELSEWHERE = {
    ("docs/adopting.md", "robopg adopt"): _ADOPTED,
    ("docs/adopting.md", "import torch"): _ADOPTED,
    ("README.md", "make demo"): "end_to_end/test_demo.py::test_the_demo_reaches_its_goals_breaks_no_limit_and_replays",
    ("docs/buses.md", "# text_bus.py"): "bus/test_own_bus.py::test_an_installed_bus_is_named_by_an_arm_file_and_works",
    ("docs/buses.md", "entry-points"): "bus/test_own_bus.py::test_an_installed_bus_is_named_by_an_arm_file_and_works",
    ("docs/buses/native.md", "→"): "bus/native/test_specification.py::test_the_worked_example_is_what_both_sides_say",
    ("docs/safety.md", "stateDiagram"): "drive/test_driver.py::test_the_manual_draws_the_state_machine_as_it_is",
}
"""Another test runs it."""

NOT_RUN = {
    ("docs/buses/damiao.md", "sudo ip link"): "It needs root and a CAN adapter.",
    ("docs/cpp-client.md", "sudo apt"): "It needs root. tests/deploy/test_cpp_client.py builds and runs the example.",
    ("docs/deployment.md", "docker build"): "It needs a container engine. make test-image builds and starts the image.",
    ("docs/deployment.md", "docker compose"): "It needs a container engine.",
    ("docs/deployment.md", "kubectl"): "It needs a Kubernetes cluster.",
    ("docs/deployment.md", "python3 -m venv"): "It installs, as root. make test-install installs each role.",
    ("docs/deployment.md", "useradd --system robopg-server"): "It needs root and a running systemd.",
    ("docs/deployment.md", "useradd --system robopg-driver"): "It needs root and a running systemd.",
    ("docs/deployment.md", "udevadm"): "It needs root and a running udev.",
    ("docs/serving.md", "grpcurl"): "It would look a host up. tests/serve/test_security.py makes such calls.",
    (
        "docs/sweeps.md",
        "dask scheduler --protocol",
    ): "It needs other computers. The sweeps' tests start such a cluster.",
    ("docs/sweeps.md", "SLURMCluster"): "It needs SLURM.",
    ("docs/transfer.md", "--view"): "It needs a display. tests/report/test_video.py opens the viewer on a virtual one.",
    ("docs/sweeps.md", "KubeCluster"): "It needs a Kubernetes cluster.",
}
"""Its syntax is checked, with its robopg commands and imports, and the repository's files that it names."""

EDITS = {
    ("README.md", "robopg rank"): {"robopg rank": "cp other_logs/* logs\nrobopg rank"},  # one episode is too little
    ("docs/bring-up.md", "ask=input"): {"my.toml": "again.toml"},  # the command has written that one
    ("docs/bring-up.md", "--lerobot"): {"my.toml": "follower.toml"},  # the page's arm is no LeRobot arm
    ("docs/buses/dynamixel.md", "[bus]"): {"elbow": "joint4"},
    ("docs/buses/feetech.md", "[bus]"): {"elbow": "joint3"},
    ("docs/buses/native.md", "./controller"): {
        " &    #": ' >port & for _ in {1..100}; do [ -s port ] || sleep 0.1; done; ln -s "$(<port)" tty #',
        "/dev/pts/3": "tty",
    },
    ("docs/cpp-client.md", "#include"): {
        "robopg::Options options;": "using robopg::Joints;\n"
        "void read_joints(Joints&, Joints&); template <class Command> void write_joints(const Command&);\n"
        "bool time_to_stop(); void use(const Joints& held) { robopg::Options options;",
        "acceleration\n}": "acceleration\n}}",
    },
    ("docs/emulator.md", "robopg emulate"): {"/tmp/arm": "/tmp/other"},  # the next block is another way to do it
    ("docs/production.md", "--server a:"): {"robopg drive": "robopg serve policies/ --tls certs/server\nrobopg drive"},
    ("docs/sweeps.md", "trial-017"): {"trial-004": "trial-000", "trial-017": "trial-001"},
    ("docs/training.md", "tensorboard --logdir"): {"tensorboard": "tensorboard --inspect"},  # reads them, and ends
}
"""What is replaced first, in order."""

REAL_TIME = "README.md", "docs/buses/native.md"
"""Their ports are real pseudo-terminals. On other pages, every port has an emulated arm in lockstep behind it."""
