import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from google.protobuf import descriptor_pool, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2, reflection_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from robopg.control.state import Command
from robopg.control.step import ControlStep
from robopg.wire.service import ADMIN_SERVICE

PROTOS = Path(__file__).parents[2] / "protos"
SERVICE = "robopg.v1.PolicyService"


def test_a_client_built_from_the_proto_files_follows_brakes_and_resumes(address, policy, state, tmp_path):
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}"]
    sources = ["robopg/v1/control.proto", "robopg/v1/policy.proto"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *sources], check=True)
    (tmp_path / "robopg/__init__.py").touch()  # hides the installed package
    script = shutil.copy(Path(__file__).with_name("foreign_client.py"), tmp_path)
    plan = "r" * 20 + "--" + "r" * 20 + "-" * 50
    sent = np.array(json.loads(subprocess.check_output([sys.executable, script, address, "openarm", plan])))

    spec, _ = policy.contract.arm_section()
    for order, limit in enumerate(["speed", "acceleration", "jerk"], start=1):
        rate = np.abs(np.diff(sent, order, axis=0)) * spec.arm.rate**order
        assert (rate <= spec.arm.column(f"limits.{limit}") * (1 + 1e-6)).all()
    assert np.abs(sent[-1] - sent[0]).max() > 1e-4
    assert (sent[-1] == sent[-2]).all()

    step, command, expected = ControlStep(spec), Command.at_rest(sent[:1]), []
    for letter in plan:
        now = state._replace(position=command.position, velocity=command.velocity, command=command)
        path = step.decide(now, policy).path if letter == "r" else step.command(now, np.full((1, 7), np.nan))[0]
        expected.extend(path.position[0])
        command = path.end()
    np.testing.assert_allclose(sent[3:], expected, rtol=0, atol=1e-9)


def test_health_reports_the_server_and_the_service(channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    for service in ("", SERVICE):
        status = check(health_pb2.HealthCheckRequest(service=service), timeout=30).status
        assert status == health_pb2.HealthCheckResponse.SERVING


def test_reflection_alone_is_enough_to_call_the_server(channel, policy):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert {SERVICE, "grpc.health.v1.Health"} <= set(database.get_services())
    pool = descriptor_pool.DescriptorPool(database)
    method = pool.FindServiceByName(SERVICE).methods_by_name["Describe"]
    request, reply = (message_factory.GetMessageClass(kind) for kind in (method.input_type, method.output_type))
    describe = channel.unary_unary(f"/{SERVICE}/Describe", request.SerializeToString, reply.FromString)
    assert describe(request(policy="openarm"), timeout=30).digest == policy.digest


def test_reflection_answers_as_grpcios_own_servicer_does(channel):
    questions = [
        {"list_services": ""},
        *({"file_by_filename": name} for name in ("robopg/v1/policy.proto", "missing.proto")),
        *({"file_containing_symbol": name} for name in (SERVICE, "robopg.v1.Command", "grpc.health.v1.Health", "No")),
        *({"all_extension_numbers_of_type": name} for name in ("robopg.v1.Command", "No")),
        {"file_containing_extension": {"containing_type": "robopg.v1.Command", "extension_number": 9}},
    ]
    requests = [reflection_pb2.ServerReflectionRequest(**question) for question in questions]
    theirs = reflection.ReflectionServicer([SERVICE, ADMIN_SERVICE, "grpc.health.v1.Health", reflection.SERVICE_NAME])
    ours = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo(iter(requests), timeout=30)
    assert list(ours) == list(theirs.ServerReflectionInfo(requests, None))
