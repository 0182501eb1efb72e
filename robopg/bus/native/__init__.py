"""robopg's own protocol, for home-built joint controllers: see docs/buses/native.md."""

from robopg.bus.native.host import NativeBus
from robopg.bus.native.survey import survey
from robopg.bus.protocol import BusProtocol

NATIVE = BusProtocol(NativeBus, survey)
