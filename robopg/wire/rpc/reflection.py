"""gRPC's reflection service, by which tools learn a server's messages.

grpcio-reflection's own servicer would load grpcio, which takes 8 MB and has no other use here.
"""

from collections.abc import Iterable
from functools import partial

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FileDescriptor
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from robopg.wire.rpc.methods import Services, immediate
from robopg.wire.rpc.status import Code

_NAME = "grpc.reflection.v1alpha.ServerReflection"


def reflection_service(names: Iterable[str]) -> Services:
    answer = partial(_answer, sorted([*names, _NAME]))
    return {_NAME: {"ServerReflectionInfo": immediate(answer, ServerReflectionRequest, streaming=True)}}


def _answer(names: list[str], request: ServerReflectionRequest) -> ServerReflectionResponse:
    pool, response = descriptor_pool.Default(), partial(ServerReflectionResponse, original_request=request)
    try:
        match request.WhichOneof("message_request"):
            case "list_services":
                return response(list_services_response={"service": [{"name": name} for name in names]})
            case "all_extension_numbers_of_type":  # none of our messages can be extended
                kind = pool.FindMessageTypeByName(request.all_extension_numbers_of_type)
                return response(all_extension_numbers_response={"base_type_name": kind.full_name})
            case "file_by_filename":
                file = pool.FindFileByName(request.file_by_filename)
            case _:
                file = pool.FindFileContainingSymbol(request.file_containing_symbol)
    except KeyError:
        return response(error_response={"error_code": Code.NOT_FOUND, "error_message": "not found"})
    return response(file_descriptor_response={"file_descriptor_proto": _with_imports(file)})


def _with_imports(file: FileDescriptor) -> list[bytes]:
    return [file.serialized_pb, *(each for imported in file.dependencies for each in _with_imports(imported))]
