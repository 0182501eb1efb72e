"""PolicyService on gRPC. The handlers parse for themselves, so that a damaged message is the caller's error."""

from collections.abc import AsyncIterator
from typing import Any, NoReturn, TypeAlias

import grpc
from google.protobuf.message import DecodeError

from robopg.errors import InputError
from robopg.serve.catalogue import Catalogue, UnknownPolicy
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.service import SERVICE

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


def policy_service(catalogue: Catalogue) -> grpc.GenericRpcHandler:
    async def describe(data: bytes, context: Context) -> bytes:
        try:
            return catalogue.find(messages.DescribeRequest.FromString(data).policy).description.SerializeToString()
        except (DecodeError, InputError) as error:
            await _refuse(error, context)

    async def act(data: bytes, context: Context) -> bytes:
        try:
            request = messages.ActRequest.FromString(data)
            return catalogue.find(request.policy).act(request).SerializeToString()
        except (DecodeError, InputError) as error:
            await _refuse(error, context)

    async def control(requests: AsyncIterator[bytes], context: Context) -> None:
        async for data in requests:
            await context.write(await act(data, context))

    methods: dict[str, Any] = {
        "Describe": grpc.unary_unary_rpc_method_handler(describe),
        "Act": grpc.unary_unary_rpc_method_handler(act),
        "Control": grpc.stream_stream_rpc_method_handler(control),
    }
    return grpc.method_handlers_generic_handler(SERVICE, methods)


async def _refuse(error: Exception, context: Context) -> NoReturn:
    code = grpc.StatusCode.NOT_FOUND if isinstance(error, UnknownPolicy) else grpc.StatusCode.INVALID_ARGUMENT
    await context.abort(code, str(error))
