"""The example `cuda_pipeline`."""

from gpu_check.harness import Machine, Program, require

PIPELINE = Program(
    "cuda_pipeline",
    "-p gpu-annotate-cuda-example --example cuda_pipeline --features nvtx,trace",
)
PROGRAMS = [PIPELINE]
IS_MAIN = True

RIGHT_ANSWER = "4194304 of 4194304 values are 63"


def check_the_example_computes_the_right_values(machine: Machine) -> str:
    for setting in ("off", "auto", "summary"):
        output = machine.run(
            machine.program(PIPELINE.name), env={"GPU_ANNOTATE": setting}, libraries=["nvrtc"]
        )
        require(
            output.stdout.startswith(RIGHT_ANSWER),
            f"with GPU_ANNOTATE={setting}:\n{output.tail}",
        )
    require("device sync" in output.stderr, f"the summary shows no wait:\n{output.stderr}")
    return f"{RIGHT_ANSWER}: off, idle and recorded"
