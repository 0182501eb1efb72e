"""From a published model, MJCF or URDF, to an arm file; and whether an arm file is fit for work."""

from robopg.importing.new_arm import NewArm, new_arm
from robopg.importing.soundness import Soundness, examine

__all__ = ["NewArm", "Soundness", "examine", "new_arm"]
