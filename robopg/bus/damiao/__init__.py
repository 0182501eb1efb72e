"""Damiao joint motors in MIT mode."""

from robopg.bus.can import open_can
from robopg.bus.damiao.host import DamiaoBus
from robopg.bus.damiao.survey import survey
from robopg.bus.protocol import BusProtocol

DAMIAO = BusProtocol(DamiaoBus, survey, open_can)
