"""Time training beside Stable-Baselines3 and SBX, and the arm environment beside Gymnasium's and bare MuJoCo."""

from benchmarks.results import main_of_parts
from benchmarks.training import arms, environment, memory, pusher

if __name__ == "__main__":
    parts = {"speed": pusher.speed, "returns": pusher.returns, "sizes": pusher.sizes, "gpu": pusher.gpu}
    main_of_parts(parts | {"arms": arms.rows, "environment": environment.rows, "memory": memory.rows}, __doc__)
