"""Finding the GPU, NVIDIA's tools and CUDA's libraries."""

from __future__ import annotations

import ctypes
import glob
import os
import shutil
import sys
from pathlib import Path


class NoGpu(Exception):
    pass


def describe_gpu() -> str:
    """Returns the first GPU's name and the driver's CUDA version."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise NoGpu(f"the CUDA driver cannot be loaded ({error})") from None

    def call(name: str, *arguments: object) -> None:
        code = getattr(driver, name)(*arguments)
        if code != 0:
            raise NoGpu(f"{name} returned error {code}")

    device, version = ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDriverGetVersion", ctypes.byref(version))
    major, minor = version.value // 1000, version.value % 1000 // 10
    return f"{name.value.decode()}, with a driver for CUDA {major}.{minor}"


def folders_in(variable: str) -> list[str]:
    folders = os.environ.get(variable, "").split(os.pathsep)
    return [os.path.abspath(folder) for folder in folders if folder]


def toolkits() -> list[str]:
    named = folders_in("CUDA_HOME") + folders_in("CUDA_PATH") + folders_in("CONDA_PREFIX")
    return [*named, "/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"]


def first_match(patterns: list[str]) -> Path | None:
    """Returns a file that matches the earliest pattern, preferring the highest version."""
    for pattern in patterns:
        for match in sorted(glob.glob(pattern), reverse=True):
            if os.path.isfile(match):
                return Path(match)
    return None


def tool(name: str) -> Path | None:
    on_path = shutil.which(name)
    if on_path is not None:
        return Path(on_path).absolute()
    folders = [f"{toolkit}/bin" for toolkit in toolkits()]
    folders += ["/opt/nvidia/nsight-systems/*/bin", "/opt/nvidia/nsight-compute/*"]
    # Nsight Compute includes a copy of nsys.
    folders += ["/opt/nvidia/nsight-compute/*/host/target-linux-x64"]
    return first_match([f"{folder}/{name}" for folder in folders])


def library(name: str) -> Path | None:
    folders = folders_in("LD_LIBRARY_PATH")
    for toolkit in toolkits():
        folders += [f"{toolkit}/{inside}" for inside in ("lib64", "lib", "extras/CUPTI/lib64")]
    # PyTorch installs CUDA's libraries as wheels.
    folders += [f"{glob.escape(packages)}/nvidia/*/lib" for packages in sys.path]
    folders += ["/usr/lib/x86_64-linux-gnu", "/usr/lib64"]
    return first_match([f"{folder}/lib{name}.so.*" for folder in folders])
