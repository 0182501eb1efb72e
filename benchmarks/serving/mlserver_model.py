"""Our control step as an MLServer runtime. This runs in MLServer's environment."""

from collections.abc import AsyncIterator

from mlserver import MLModel
from mlserver.types import InferenceRequest, InferenceResponse, ResponseOutput

from benchmarks.serving.packing import pack_decision, unpack_state
from robopg.control.step import ControlStep
from robopg.policy import Policy


class ControlModel(MLModel):
    async def load(self) -> bool:
        self._policy = Policy(self.settings.parameters.uri)
        self._step = ControlStep(self._policy.contract.arm_section()[0])
        return True

    async def predict(self, payload: InferenceRequest) -> InferenceResponse:
        return self._answer(payload)

    async def predict_stream(self, payloads: AsyncIterator[InferenceRequest]) -> AsyncIterator[InferenceResponse]:
        async for payload in payloads:
            yield self._answer(payload)

    def _answer(self, payload: InferenceRequest) -> InferenceResponse:
        state = unpack_state(payload.inputs[0].data[0])
        if not self._step.envelope.admits(state.command)[0]:
            raise ValueError("The command cannot brake within the limits.")
        data = pack_decision(self._step.decide(state, self._policy))
        output = ResponseOutput(name="decision", shape=[1], datatype="BYTES", data=[data])
        return InferenceResponse(model_name=self.name, outputs=[output])
