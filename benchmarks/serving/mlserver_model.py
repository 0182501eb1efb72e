"""Our control step, and the bare network, as MLServer runtimes. This runs in MLServer's environment."""

from collections.abc import AsyncIterator

import numpy as np
from mlserver import MLModel
from mlserver.types import InferenceRequest, InferenceResponse, ResponseOutput

from benchmarks.serving.packing import pack_decision
from robopg.control.step import ControlStep
from robopg.policy import Policy


class Network(MLModel):
    async def load(self) -> bool:
        self._policy = Policy(self.settings.parameters.uri)
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        return self._response(payload)

    async def predict_stream(self, payloads: AsyncIterator[InferenceRequest]) -> AsyncIterator[InferenceResponse]:
        async for payload in payloads:
            yield self._response(payload)

    def _response(self, payload: InferenceRequest) -> InferenceResponse:
        data = self._answer(payload.inputs[0].data[0])
        output = ResponseOutput(name="answer", shape=[1], datatype="BYTES", data=[data])
        return InferenceResponse(model_name=self.name, outputs=[output])

    def _answer(self, question: bytes) -> bytes:
        return self._policy(np.frombuffer(question, np.float32)[None]).tobytes()


class Control(Network):
    async def load(self) -> bool:
        await super().load()
        self._step = ControlStep(self._policy.contract.arm_section()[0])
        return True

    def _answer(self, question: bytes) -> bytes:
        state = np.frombuffer(question)[None]
        if not self._step.admits(state)[0]:
            raise ValueError("The command cannot brake within the limits.")
        return pack_decision(self._step.decide(state, self._policy))
